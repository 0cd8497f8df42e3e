"""`stalled_supervisor`: the watcher of a harness's agents has stopped, or nobody reads it."""

from collections.abc import Iterable, Iterator

from landwatch.checks.context import Context
from landwatch.model.report import Finding
from landwatch.model.supervisor import Supervisor
from landwatch.model.text import counted, shell_command

CHECK = "stalled_supervisor"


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

    if supervisor.problem:
        yield clock("problem", None), supervisor.problem
    if supervisor.in_flight:
        # An idle home needs no watcher, so the time before the work began does not count.
        known = [at for at in (supervisor.beat_at, supervisor.needed_since) if at is not None]
        beat = "no beat yet" if supervisor.beat_at is None else "no later beat"
        yield (
            clock("beat", max(known, default=None)),
            f"{beat} from its watcher, with {counted(supervisor.in_flight, 'task')} in flight",
        )
    if supervisor.wakes:
        yield clock("wake", supervisor.oldest_wake_at), counted(supervisor.wakes, "unread wake")
