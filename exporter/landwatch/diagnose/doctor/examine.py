"""Runs the checks in the order that an alert travels, so the first failure is the one to fix."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from landwatch.config.folders import default_state_dir
from landwatch.config.load import Flags, load_config
from landwatch.config.settings import Config
from landwatch.diagnose.doctor import delivery, forges, host, servers
from landwatch.diagnose.doctor.results import Result, failed, note, ok
from landwatch.diagnose.live.locate import find_stack
from landwatch.diagnose.live.services import NO_STACK, NO_STACK_FIX, LiveStack, ServiceError
from landwatch.model.errors import LandwatchError
from landwatch.model.report import RepoReport
from landwatch.model.text import to_text
from landwatch.scanner.once import scan_once
from landwatch.stack.receivers import load_receivers
from landwatch.store.reading import stored_reports


def examine(flags: Flags, urls: Mapping[str, str | None]) -> Iterator[Result]:
    yield (git := host.check_git())
    config, loaded = _load(flags)
    yield loaded
    yield (state := host.check_state(config))
    try:
        stack = find_stack(config.state_dir, urls)
    except LandwatchError as error:
        stack = LiveStack()
        yield failed("stack", str(error), "correct that flag or variable")
    if git.status == loaded.status == "ok":
        # A scan would set a damaged store aside, and the doctor changes nothing.
        with TemporaryDirectory() if state.status == "failed" else nullcontext() as spare:
            yield from _check_repos(
                replace(config, state_dir=Path(spare or config.state_dir)), stack
            )
    yield from host.check_harnesses(config)
    yield from host.check_secrets()
    yield from _check_stack(config, stack)


def _load(flags: Flags) -> tuple[Config, Result]:
    try:
        config = load_config(flags)
    except LandwatchError as error:
        state_dir = Path(flags.state_dir).absolute() if flags.state_dir else default_state_dir()
        fix = "correct it; no repository is checked until then"
        return Config(state_dir=state_dir), failed("config", str(error), fix)
    return config, ok("config", to_text(config.file or "no file, so the defaults apply"))


def _check_repos(config: Config, stack: LiveStack) -> Iterator[Result]:
    try:
        repos = _watched(config, stack) or scan_once(config, record=False).repos
    except LandwatchError as error:
        yield failed("repository", str(error), "fix that, and run `landwatch doctor` again")
        return
    for repo in repos:
        yield from host.check_repo(repo)
    yield from forges.check_forges(config, repos)


def _watched(config: Config, stack: LiveStack) -> list[RepoReport]:
    """Return the running exporter's repositories, unless the flags or the config name some."""
    if stack.exporter and not (config.only or config.repos or config.firstmate):
        with suppress(LandwatchError):
            names = stack.exporter.samples().by("landwatch_last_scan_success", "repo")
            return [repo for repo in stored_reports(config.state_dir) if repo.name in names]
    return []


def _check_stack(config: Config, stack: LiveStack) -> Iterator[Result]:
    unreachable: set[str] = set()

    def run(check: Callable[..., Iterable[Result]], *arguments: object) -> Iterator[Result]:
        """Skip a check whose server is unknown, or has already been reported as unreachable."""
        if all(
            part is not None and getattr(part, "name", "") not in unreachable for part in arguments
        ):
            try:
                yield from check(*arguments)
            except ServiceError as error:
                if error.link not in unreachable:
                    unreachable.add(error.link)
                    yield failed(error.link, str(error), error.fix)

    prometheus, alertmanager = stack.prometheus, stack.alertmanager
    if not (prometheus and alertmanager):
        yield failed("stack", NO_STACK, NO_STACK_FIX)
    elif not stack.exporter:
        yield note("exporter", "checked only through Prometheus; --exporter.url would show more")
    yield from run(servers.check_exporter, stack.exporter)
    reachable = replace(stack, exporter=None) if "exporter" in unreachable else stack
    yield from run(servers.check_scrapes, prometheus, reachable)
    yield from run(servers.check_rules, prometheus)
    yield from run(delivery.check_arrival, prometheus, alertmanager)
    yield from run(delivery.check_notifications, prometheus)
    yield from run(servers.check_relay, stack.relay)
    yield from run(delivery.check_routes, alertmanager, config.defaults.labels)
    if not alertmanager or "alertmanager" in unreachable:
        yield from _check_intended_receivers()


def _check_intended_receivers() -> Iterator[Result]:
    """With no Alertmanager to ask, check the receivers that `up` would use from this shell."""
    with suppress(LandwatchError):  # `check_secrets` has reported it.
        receivers = load_receivers()
        paging = delivery.paging([channel.lower() for channel in receivers.channels])
        heartbeat = delivery.heartbeat(bool(receivers.heartbeat_url))
        yield from (result for result in (paging, heartbeat) if result.status != "ok")
