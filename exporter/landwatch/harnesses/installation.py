"""Adds landwatch's hooks to a harness's settings file, and takes them out again."""

import contextlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from landwatch.harnesses.codex_trust import CodexTrust
from landwatch.model.errors import LandwatchError
from landwatch.system.files import write_atomically

Settings = dict[str, Any]

_RECORD_TIMEOUT = 10
_SESSION_END_TIMEOUT = 3
"""Codex allows no more."""
_GUARD_TIMEOUT = 60
_BOM = "\ufeff"


class Harness(Struct, frozen=True):
    """Where a harness keeps its hooks, and which of them landwatch needs."""

    title: str
    folder_variable: str
    default_folder: str
    file_name: str
    events: dict[str, str | None]
    """The events to record, each with its matcher."""
    trusts_by_position: bool = False
    """It runs only hooks that the user has trusted, and forgets one that moves."""

    @property
    def settings_file(self) -> Path:
        folder = os.environ.get(self.folder_variable) or self.default_folder
        return Path(os.path.expanduser(folder)).absolute() / self.file_name


class _Hook(Struct, frozen=True):
    """One of landwatch's own handlers in a settings file."""

    event: str
    position: tuple[int, int]
    group: Settings
    handler: Settings
    words: list[str]


_EVENTS: dict[str, str | None] = dict.fromkeys(
    ("SubagentStart", "SubagentStop", "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
)
# Never WorktreeCreate: a hook there replaces the creation of the worktree.
HARNESSES = {
    "claude": Harness(
        "Claude Code",
        "CLAUDE_CONFIG_DIR",
        "~/.claude",
        "settings.json",
        _EVENTS | {"StopFailure": None, "PostToolUse": "Agent|Task|TaskStop"},
    ),
    "codex": Harness(
        "Codex", "CODEX_HOME", "~/.codex", "hooks.json", _EVENTS, trusts_by_position=True
    ),
}


def install(harness: Harness, file: Path, *, guard: bool) -> bool:
    """Return whether the file changed. No hook changes its position, and a guard stays."""
    text, settings = _read(file)
    before, own = json.dumps(settings), _own_hooks(settings)
    guard = guard or any("--guard" in hook.words for hook in own)
    for event, matcher in harness.events.items():
        handler = _handler(event, guard=guard and event == "Stop")
        present = [hook for hook in own if hook.event == event]
        for hook in present:
            hook.handler.update(handler)
            if matcher and len(hook.group["hooks"]) == 1:
                hook.group["matcher"] = matcher
        if not present:
            group = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
            settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    if changed := json.dumps(settings) != before:
        _write(file, settings, like=text)
    return changed


def uninstall(harness: Harness, file: Path) -> bool:
    """Return whether the file changed."""
    text, settings = _read(file)
    if not (own := _own_hooks(settings)):
        return False
    hooks = settings["hooks"]
    for hook in reversed(own):
        groups, (group_at, handler_at) = hooks[hook.event], hook.position
        del hook.group["hooks"][handler_at]
        holds_a_place = harness.trusts_by_position and group_at < len(groups) - 1
        if not hook.group["hooks"] and not holds_a_place:
            del groups[group_at]
        if not groups:
            del hooks[hook.event]
    if not hooks:
        del settings["hooks"]
    _write(file, settings, like=text)
    return True


def installed_problems() -> list[str]:
    """Why hooks in the user's settings cannot run, each with its fix."""
    problems: list[str] = []
    for harness in HARNESSES.values():
        try:
            problems += _problems(harness, harness.settings_file)
        except LandwatchError as error:
            problems.append(str(error))
    return problems


def missing_hooks() -> list[str]:
    """What each harness that has some of landwatch's hooks lacks, as after an upgrade."""
    lacks = []
    for harness in HARNESSES.values():
        with contextlib.suppress(LandwatchError):  # `installed_problems` reports that.
            present = {hook.event for hook in _own_hooks(_read(harness.settings_file)[1])}
            if present and (missing := [event for event in harness.events if event not in present]):
                lacks.append(
                    f"the hooks in {harness.settings_file} are out of date; "
                    f"these are missing: {', '.join(missing)}"
                )
    return lacks


def _problems(harness: Harness, file: Path) -> Iterator[str]:
    settings = _read(file)[1]
    own = _own_hooks(settings)
    for program in sorted({hook.words[0] for hook in own}):
        if not shutil.which(os.path.expanduser(os.path.expandvars(program))):
            yield f"the hooks in {file} run {program}, which is gone; run: landwatch hook install"
    if own and settings.get("disableAllHooks") is True:
        yield f"{file} sets disableAllHooks, so nothing is recorded; take that out"
    if own and harness.trusts_by_position:
        trust = CodexTrust(file)
        if skipped := [h.event for h in own if not trust.allows(h.event, h.position, h.handler)]:
            yield (
                f"{harness.title} skips these hooks in {file} as untrusted or disabled: "
                f"{', '.join(skipped)}; start it and type /hooks"
            )


def _handler(event: str, *, guard: bool) -> Settings:
    timeout = _SESSION_END_TIMEOUT if event == "SessionEnd" else _RECORD_TIMEOUT
    return {
        "type": "command",
        "command": shlex.join([*_program(), "hook", *["--guard"] * guard]),
        "timeout": _GUARD_TIMEOUT if guard else timeout,
    }


def _program() -> list[str]:
    """By absolute path, since the harness's PATH may lack this environment."""
    for script in (Path(sys.argv[0]).absolute(), Path(sys.executable).with_name("landwatch")):
        if script.name == "landwatch" and shutil.which(script):
            return [os.fspath(script)]
    # -P keeps a folder named landwatch in the agent's checkout from being imported instead.
    return [sys.executable, "-P", "-m", "landwatch"]


def _own_words(handler: object) -> list[str] | None:
    """The words of a handler that runs landwatch's hook and nothing else."""
    command = handler.get("command") if isinstance(handler, dict) else None
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    match [word for word in words if word not in ("--guard", "-P")]:
        case [program, "hook"] if os.path.basename(program) == "landwatch":
            return words
        case [_, "-m", "landwatch", "hook"]:
            return words
    return None


def _handlers(group: object) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _own_hooks(settings: Settings) -> list[_Hook]:
    return [
        _Hook(event, (group_at, handler_at), group, handler, words)
        for event, groups in settings.get("hooks", {}).items()
        for group_at, group in enumerate(groups)
        for handler_at, handler in enumerate(_handlers(group))
        if (words := _own_words(handler))
    ]


def _read(file: Path) -> tuple[str, Settings]:
    try:
        text = file.read_bytes().decode()
        settings = json.loads(text.removeprefix(_BOM).strip() or "{}", object_pairs_hook=_object)
        json.dumps(settings, allow_nan=False)  # 1e400 would be written back as Infinity
    except FileNotFoundError:
        return "", {}
    except OSError as error:
        raise LandwatchError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise _refusal(file, f"is not valid JSON ({error})") from error
    if not isinstance(settings, dict):
        raise _refusal(file, "does not hold a JSON object")
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(each, list) for each in hooks.values()):
        raise _refusal(file, 'has a "hooks" that is not an object with a list for each event')
    return text, settings


def _object(pairs: list[tuple[str, Any]]) -> Settings:
    members: Settings = {}
    for key, value in pairs:
        if key in members:  # writing it back would lose one of the two
            raise ValueError(f"the key {key!r} is there twice")
        members[key] = value
    return members


def _refusal(file: Path, problem: str) -> LandwatchError:
    return LandwatchError(f"{file} {problem}, so it was left as it is; mend it and try again")


def _write(file: Path, settings: Settings, *, like: str) -> None:
    """Replace the file in one step, keeping its layout, its mode and any symlink to it."""
    target = Path(os.path.realpath(file))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        content = _laid_out(settings, like).encode(errors="backslashreplace")
        mode = target.stat().st_mode if target.exists() else 0o600
        write_atomically(target, content, mode=mode, sync=True)
    except OSError as error:
        raise LandwatchError(
            f"cannot write {file}: {error.strerror}; it was left as it is"
        ) from error


def _laid_out(settings: Settings, like: str) -> str:
    second_line = like.partition("\n")[2]
    indent = second_line[: len(second_line) - len(second_line.lstrip(" \t"))]
    text = json.dumps(settings, indent=indent or 2, ensure_ascii=False)
    if not like or like.endswith("\n"):
        text += "\n"
    if "\r\n" in like:
        text = text.replace("\n", "\r\n")
    return _BOM + text if like.startswith(_BOM) else text
