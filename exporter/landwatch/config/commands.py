"""Makes the commands that landwatch suggests see what it saw, by giving them its own settings."""

import os
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.load import Flags, written_overrides
from landwatch.config.settings import Config
from landwatch.config.values import parse_switch
from landwatch.model.report import RepoReport, Report
from landwatch.model.text import shell_command, to_text

_SCANS = re.compile(r"landwatch (?:explain|close|take|scan)(?= |$)")
_READS_FILES = re.compile(r"landwatch (?:task [a-z]+|run|history|report)(?= |$)")


class CommandOptions(Struct, frozen=True):
    """The options that repeat this process's flags and variables in another shell."""

    files: tuple[str, ...] = ()
    """Those that name the config file and the state folder."""
    scanning: tuple[str, ...] = ()
    """Those that only a command which scans accepts."""

    def add_to(self, command: str) -> str:
        """Any command that is not one of landwatch's is returned as it is."""
        for pattern, words in ((_SCANS, self.files + self.scanning), (_READS_FILES, self.files)):
            if words and (start := pattern.match(command)):
                return f"{start[0]} {shell_command(*words)}{command[start.end() :]}"
        return command

    def add_to_findings(self, report: Report) -> Report:
        def completed(repo: RepoReport) -> RepoReport:
            findings = (replace(f, command=self.add_to(f.command)) for f in repo.findings)
            return replace(repo, findings=tuple(findings))

        return replace(report, repos=tuple(map(completed, report.repos)))


def command_options(flags: Flags, config: Config, *, same_shell: bool = False) -> CommandOptions:
    """For the `same_shell`, which has this process's variables, only the flags are repeated."""
    home = Path(os.path.expanduser("~"))
    files: list[str] = []
    for option, flag, path, usual in (
        ("--config.file", flags.config_file, config.file, ".config/landwatch/config.yml"),
        ("--state-dir", flags.state_dir, config.state_dir, ".local/state/landwatch"),
    ):
        if path and (flag if same_shell else path != home / usual):
            files += (option, to_text(path))
    scanning = [word for limit in flags.limits for word in ("--limit", limit)]
    for name, origin, written in written_overrides(flags):
        if same_shell and not origin.startswith("--"):
            continue
        if name in ("trunk", "timeout"):
            scanning += (f"--{name}", to_text(written))
        elif name != "interval":
            scanning.append(f"--{name}" if parse_switch(written) else f"--no-{name}")
    return CommandOptions(tuple(files), tuple(scanning))
