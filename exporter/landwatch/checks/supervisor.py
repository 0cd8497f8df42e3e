"""`stalled_supervisor`: the watcher of a harness's agents has stopped, or nobody reads it."""

from collections.abc import Iterable, Iterator

from landwatch.checks.context import Context
from landwatch.model.report import Finding
from landwatch.model.supervisor import Supervisor
from landwatch.model.text import counted, shell_command
from landwatch.model.times import MINUTE

CHECK = "stalled_supervisor"
# Findings age between scans, so one for a healthy watcher would go late before a slow next scan.
_ORDINARY_PAUSE = MINUTE
_TIME_TO_HANDLE = 30 * MINUTE


def check_supervisors(context: Context, supervisors: Iterable[Supervisor]) -> list[Finding]:
    findings = []
    for supervisor in supervisors:
        if stalls := sorted(_stalls(context, supervisor)):
            since = stalls[0][0]
            findings.append(
                context.finding(
                    CHECK,
                    supervisor.home,
                    since=since,
                    detail="; ".join(detail for _, detail in stalls),
                    command=shell_command("ls", "-lAt", f"{supervisor.home}/state"),
                    fingerprint=f"{since:.0f}",
                )
            )
    return findings


def _stalls(context: Context, supervisor: Supervisor) -> Iterator[tuple[float, str]]:
    """Each thing that the home is waiting on, and since when."""

    def clock(kind: str, claimed: float | None) -> float:
        key = f"supervisor:{kind}:{supervisor.home}"
        return context.clock(key, str(claimed), context.now if claimed is None else claimed)

    recent = context.now - min(_ORDINARY_PAUSE, context.limit(CHECK))
    if supervisor.problem:
        yield clock("problem", None), supervisor.problem
    if supervisor.handling_since is not None:
        due = clock("handling", supervisor.handling_since) + _TIME_TO_HANDLE
        if due <= recent and (supervisor.wakes or supervisor.in_flight):
            yield due, "it began to handle a wake, and has not acknowledged it"
        return
    if supervisor.in_flight:
        # An idle home needs no watcher, so the time before the work began does not count.
        times = (supervisor.beat_at, supervisor.needed_since, supervisor.handled_at)
        known = [at for at in times if at is not None]
        if (since := clock("beat", max(known, default=None))) <= recent:
            state = "has never run" if supervisor.beat_at is None else "has stopped beating"
            yield (
                since,
                f"its watcher {state}, with {counted(supervisor.in_flight, 'task')} in flight",
            )
    if supervisor.wakes and (since := clock("wake", supervisor.oldest_wake_at)) <= recent:
        yield since, counted(supervisor.wakes, "unread wake")
