"""Checks on this host: git, the state folder, the repositories, the hooks and the secrets."""

import os
import re
import stat
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from landwatch.config.secrets import read_secret
from landwatch.config.settings import Config
from landwatch.diagnose.doctor.results import Result, failed, listed, note, ok, warning
from landwatch.git.runner import git_version
from landwatch.harnesses import error_log
from landwatch.harnesses.firstmate import home_problems
from landwatch.harnesses.installation import installed_problems, missing_hooks
from landwatch.model.errors import LandwatchError
from landwatch.model.report import RepoReport
from landwatch.model.text import counted, shell_command, to_text
from landwatch.relay.settings import TOKEN_VARIABLE
from landwatch.stack.receivers import load_receivers
from landwatch.store.losses import loss_notice
from landwatch.store.reading import stored_reports

_SECRET_VARIABLE = re.compile(
    r"LANDWATCH_\w*(WEBHOOK_URL|HEARTBEAT_URL|KEY|SECRET|TOKEN|NOTIFY_COMMAND)(_FILE)?"
)


def check_git() -> Result:
    try:
        return ok("git", f"version {git_version()}")
    except LandwatchError as error:
        return failed("git", str(error), "put a current git on PATH")


def check_state(config: Config) -> Result:
    folder = config.state_dir
    shown = to_text(folder)
    fix = "make it a writable folder with free space, or set LANDWATCH_STATE_DIR to another"
    existing = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as probe:
            probe.write(bytes(4096))
        stored_reports(folder)
    except OSError as error:
        return failed("state", f"cannot write in {shown}: {error.strerror}", fix)
    except LandwatchError as error:
        return failed("state", str(error), "run `landwatch scan`, which sets a damaged store aside")
    if notice := loss_notice(folder):
        return failed("state", notice, "check the disk, and then remove that file")
    if existing == folder and folder.stat().st_mode & stat.S_IWOTH:
        detail = f"anyone on this host can write {shown}, and so start a drill"
        return warning("state", detail, shell_command("chmod", "700", shown))
    return ok("state", shown)


def check_repo(repo: RepoReport) -> Iterator[Result]:
    name = repo.name
    if not repo.ok:
        fix = "fix that, or take it out of the config; `landwatch scan` shows when it works again"
        yield failed("repository", f"{name}: {repo.error or 'not scanned yet'}", fix)
        return
    yield ok("repository", f"{name}: trunk is {repo.trunk or 'yet to get a commit'}")
    if repo.fetch and repo.fetch.error:
        fix = "make `git fetch` work there with no prompt, as this user, or set `fetch: false`"
        yield failed("fetch", f"{name}: {repo.fetch.error}", fix)
    if repo.skipped_ledger_lines:
        lines = counted(repo.skipped_ledger_lines, "line")
        detail = f"{name}: skipped {lines} of the ledger, which may have held a task or a closure"
        fix = "fix or delete them, in landwatch/ledger/*.jsonl in the repository's git folder"
        yield warning("ledger", detail, fix)
    for left_out in repo.caps.values():
        yield warning("caps", f"{name}: {left_out}", "clear away or ignore what nobody needs")
    if not repo.checks:
        yield failed("checks", f"{name}: every check is switched off", "see `limits` in the config")
    elif off := repo.switched_off:
        yield note("checks", f"{name}: switched off: {', '.join(off)}")


def check_harnesses(config: Config) -> Iterator[Result]:
    for home in config.firstmate:
        for problem in home_problems(home):
            yield failed("firstmate", problem, "fix that, or correct `firstmate` in the config")
    for problem in installed_problems():
        yield failed("hook", problem, "then run `landwatch doctor` again")
    for lack in missing_hooks():
        yield warning("hook", lack, "landwatch hook install")
    if errors := error_log.recent_errors(config.state_dir):
        log = shell_command("rm", to_text(error_log.log_file(config.state_dir)))
        detail = f"{counted(len(errors), 'error')} this week; the latest: {errors[-1]}"
        yield warning("hook", detail, f"fix the cause, then clear the log: {log}")


def check_secrets() -> Iterator[Result]:
    """Check the secrets in this shell. The stack may have been started with others."""
    problems = []
    for load in (load_receivers, partial(read_secret, TOKEN_VARIABLE)):
        try:
            load()
        except LandwatchError as error:
            problems.append(failed("secrets", str(error), "correct that variable, or its file"))
    given = {
        name: value
        for name, value in sorted(os.environ.items())
        if value.strip() and _SECRET_VARIABLE.fullmatch(name)
    }
    for name, value in given.items():
        if name.endswith("_FILE") and _is_open_to_all(file := Path(os.path.expanduser(value))):
            detail = f"{name}: anyone on this host can read {to_text(file)}"
            problems.append(
                warning("secrets", detail, shell_command("chmod", "600", to_text(file)))
            )
    yield from problems or [ok("secrets", listed(list(given)) or "none is set in this shell")]


def _is_open_to_all(file: Path) -> bool:
    try:
        searchable = all(folder.stat().st_mode & stat.S_IXOTH for folder in file.resolve().parents)
        return searchable and bool(file.stat().st_mode & stat.S_IROTH)
    except OSError:
        return False
