"""Adds landwatch's hooks to a harness's settings file, and takes them out again."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct

from landwatch.model.errors import LandwatchError
from landwatch.system.files import write_atomically

Settings = dict[str, Any]

_RECORD_TIMEOUT = 10
_GUARD_TIMEOUT = 60
_BOM = "\ufeff"


class Harness(Struct, frozen=True):
    title: str
    folder_variable: str
    default_folder: str
    file_name: str
    events: dict[str, str | None]
    """The events to record, each with its matcher."""

    @property
    def settings_file(self) -> Path:
        folder = os.environ.get(self.folder_variable) or self.default_folder
        return Path(os.path.expanduser(folder)).absolute() / self.file_name


_SUBAGENT_EVENTS: dict[str, str | None] = {"SubagentStart": None, "SubagentStop": None}
# Never WorktreeCreate: a hook there replaces the creation of the worktree.
HARNESSES = {
    "claude": Harness(
        "Claude Code",
        "CLAUDE_CONFIG_DIR",
        "~/.claude",
        "settings.json",
        _SUBAGENT_EVENTS | {"PostToolUse": "Agent|Task|TaskStop"},
    ),
    "codex": Harness("Codex", "CODEX_HOME", "~/.codex", "hooks.json", _SUBAGENT_EVENTS),
}


def install(harness: Harness, file: Path, *, guard: bool) -> bool:
    """Return whether the file changed. A guard that is already there stays."""
    text, settings = _read(file)
    commands = _own_commands(settings)
    guard = guard or any("--guard" in words for words in commands)
    wanted = {event: _group(matcher) for event, matcher in harness.events.items()}
    if guard:
        wanted["Stop"] = _group(None, "--guard")

    hooks = settings.setdefault("hooks", {})
    in_place = all(group in hooks.get(event, []) for event, group in wanted.items())
    if in_place and len(commands) == len(wanted):
        return False
    _remove_own(hooks)
    for event, group in wanted.items():
        hooks.setdefault(event, []).append(group)
    _write(file, settings, like=text)
    return True


def uninstall(file: Path) -> bool:
    """Return whether the file changed."""
    text, settings = _read(file)
    if not _own_commands(settings):
        return False
    _remove_own(settings["hooks"])
    if not settings["hooks"]:
        del settings["hooks"]
    _write(file, settings, like=text)
    return True


def installed_problems() -> list[str]:
    """Why hooks in the user's settings cannot run, each with its fix."""
    problems = []
    for harness in HARNESSES.values():
        file = harness.settings_file
        try:
            programs = {words[0] for words in _own_commands(_read(file)[1])}
        except LandwatchError as error:
            problems.append(str(error))
            continue
        problems += [
            f"the hooks in {file} run {program}, which is gone; run: landwatch hook install"
            for program in sorted(programs)
            if not shutil.which(os.path.expanduser(os.path.expandvars(program)))
        ]
    return problems


def _group(matcher: str | None, *flags: str) -> Settings:
    handler = {
        "type": "command",
        "command": shlex.join([*_program(), "hook", *flags]),
        "timeout": _GUARD_TIMEOUT if flags else _RECORD_TIMEOUT,
    }
    return {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}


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


def _handlers(group: object) -> list[object]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _own_commands(settings: Settings) -> list[list[str]]:
    return [
        words
        for groups in settings.get("hooks", {}).values()
        for group in groups
        for handler in _handlers(group)
        if (words := _own_words(handler))
    ]


def _remove_own(hooks: Settings) -> None:
    """Also removes the groups and events that this leaves empty, and no others."""
    for event, groups in list(hooks.items()):
        kept = []
        for group in groups:
            others = [handler for handler in _handlers(group) if not _own_words(handler)]
            if others == _handlers(group):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept or not groups:
            hooks[event] = kept
        else:
            del hooks[event]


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
