"""What people and agents decided about findings: to close them, or to take them on."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from landwatch.model.report import Closure, Finding


class Lease(Struct, frozen=True, kw_only=True):
    """One person's or agent's hold on a piece of work, from `landwatch take`."""

    names: tuple[str, ...]
    """The subjects that were taken, and the branch or worktree that they are about."""
    by: str
    since: float
    until: float
    """When it lapses, or when it was released."""


class Decisions:
    """Closures and leases, looked up by name since a ledger may hold years of them.

    This one has none. The ledger's subclass has those that it has read.
    """

    def closures_of(self, subject: str) -> Sequence[Closure]:
        """Those that were not undone, oldest first."""
        return ()

    def closures_of_content(self, fingerprint: str) -> Sequence[Closure]:
        """The same, under whatever subject that content was closed."""
        return ()

    def closures_between(self, since: float, until: float) -> list[Closure]:
        """Those that were given in that time and not undone, oldest first."""
        return []

    def lease_on(self, names: Iterable[str]) -> Lease | None:
        """The last lease on any of these names, which may have ended."""
        return None


def lease_names(finding: Finding) -> tuple[str, str]:
    """A lease covers a whole piece of work: the branch, its worktree and its task."""
    return finding.subject, finding.work


def lease_of(
    finding: Finding, decisions: Decisions, former_names: Mapping[str, Sequence[str]]
) -> Lease | None:
    """Its last lease, which may be from before its branch was renamed or was made."""
    names = [*lease_names(finding), *former_names.get(finding.work, ())]
    if finding.worktree and finding.branch:
        detached = decisions.lease_on([finding.worktree])
        names += [finding.worktree] if detached and detached.names == (finding.worktree,) else []
    return decisions.lease_on(names)
