"""Strict reading of YAML, with errors that name the file, the line, the key and the fix.

This walks PyYAML's node tree, because its loaders turn `off` into False and `1.10` into 1.1, and
accept a key twice.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import yaml

from landwatch.config.values import known_name
from landwatch.model.errors import UsageError

MAX_BYTES = 1 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 100
MAX_EXPANDED_CHARACTERS = 16 << 20

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

T = TypeVar("T")


class _Source:
    """The file, and how much has been read from it with its aliases expanded."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.values_read = 0
        self.characters_read = 0


class Value:
    """One place in the document."""

    def __init__(self, source: _Source, node: yaml.Node, key: str) -> None:
        self._source = source
        self._node = node
        self._key = key
        source.values_read += 1
        source.characters_read += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if source.values_read > 2 * MAX_VALUES or source.characters_read > MAX_EXPANDED_CHARACTERS:
            self.fail("aliases expand to more than a config file may hold; use fewer of them")

    def fail(self, problem: str) -> NoReturn:
        place = f"{self._source.file}:{self._node.start_mark.line + 1}"
        raise UsageError(f"{place}: {self._key}: {problem}" if self._key else f"{place}: {problem}")

    @property
    def is_empty(self) -> bool:
        return self._node.tag == "tag:yaml.org,2002:null" and self._node.value != "~"

    def text(self) -> str:
        if not isinstance(self._node, yaml.ScalarNode):
            self.fail("write a single value here, not a list or a mapping")
        text = str(self._node.value).strip()
        if not text:
            self.fail("has no value; give it one, or remove it")
        if _NOT_TEXT.search(text):
            self.fail("holds a character that is not text; remove it")
        return text

    def parsed(self, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.text())
        except ValueError as error:
            self.fail(str(error))

    def items(self) -> list["Value"]:
        """A list; a single value stands for a list of one."""
        if not isinstance(self._node, yaml.SequenceNode):
            return [] if self.is_empty else [self]
        nodes = enumerate(self._node.value)
        return [Value(self._source, node, f"{self._key}[{index}]") for index, node in nodes]

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._node, yaml.MappingNode)

    def entries(self, known: Collection[str] | None = None) -> dict[str, "Value"]:
        """A mapping. When its keys are `known`, their letter case does not matter."""
        inherited: dict[str, Value] = {}
        own: dict[str, Value] = {}
        for key, node in self._pairs():
            name = key.text()
            if name == "<<":
                for parent in Value(self._source, node, self._key).items():
                    for inherited_name, value in parent.entries(known).items():
                        inherited.setdefault(inherited_name, value)
                continue
            if known is not None:
                name = key.parsed(lambda text: known_name(text, known, "key"))
            if name in own:
                key.fail(f"duplicate key {name!r}; keep only one")
            place = f"{self._key}.{name[:100]}" if self._key else name[:100]
            own[name] = Value(self._source, node, place)
        return inherited | own

    def fields(self, readers: Mapping[str, Callable[["Value"], Any]]) -> dict[str, Any]:
        return {name: readers[name](value) for name, value in self.entries(readers).items()}

    def _pairs(self) -> Iterator[tuple["Value", yaml.Node]]:
        if self.is_empty:
            return
        if not self.is_mapping:
            self.fail("write `key: value` pairs here, with a space after each colon")
        for key, node in self._node.value:
            yield Value(self._source, key, self._key), node


def read_document(file: Path, read: Callable[[Value], T]) -> T:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UsageError(f"{file}: is over {MAX_BYTES >> 20} MiB, the most for a config file")
        if b"\0" not in content:  # as UTF-16 has, which PyYAML reads by its BOM
            # PyYAML refuses a tab at the end of a line, which YAML allows and nobody can see.
            content = b"\n".join(line.rstrip() for line in content.splitlines())
        _check_size(file, content)
        root = yaml.compose(content, yaml.CSafeLoader) or yaml.MappingNode("", [])
        return read(Value(_Source(file), root, ""))
    except OSError as error:
        raise UsageError(f"{file}: cannot read the config file: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        raise UsageError(_syntax_error(file, content, error)) from error
    except yaml.YAMLError as error:
        problem = str(error).splitlines()[0]
        raise UsageError(f"{file}: is not text ({problem}); save it as UTF-8") from error
    except RecursionError as error:
        raise UsageError(
            f"{file}: an alias contains itself, or aliases are nested too deeply"
        ) from error


def _check_size(file: Path, content: bytes) -> None:
    """Comes first, since building the tree is slower, and deep nesting would crash libyaml."""
    values = depth = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if values > MAX_VALUES:
            raise UsageError(
                f"{file}: has over {MAX_VALUES:,} values, the most for a config file; "
                "use globs in place of long lists"
            )
        if depth > MAX_DEPTH:
            raise UsageError(f"{file}: is nested too deeply; the most is {MAX_DEPTH} levels")


def _syntax_error(file: Path, content: bytes, error: yaml.MarkedYAMLError) -> str:
    # PyYAML's own message quotes the line, which may hold a URL with a password.
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    problem = ", ".join(filter(None, (error.context, error.problem)))
    written = b"".join(content.splitlines()[line - 1 : line])
    if "alias" in problem:
        fix = "quote a value that starts with *"
    elif "nesting depth" in problem:
        fix = "it is nested too deeply"
    elif re.match(rb" *\t", written):
        fix = "indent with spaces, not tabs"
    elif written.startswith(b"```"):
        fix = "remove the ``` lines that were pasted with it"
    elif "\N{NO-BREAK SPACE}".encode() in content:
        fix = "the file has a no-break space; replace it with an ordinary one"
    else:
        fix = "check indentation and quotes"
    return f"{file}:{line}: is not valid YAML ({problem}); {fix}"
