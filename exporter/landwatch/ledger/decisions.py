"""Folds closure and lease events into the decisions that the checks look up."""

from collections.abc import Iterable

from msgspec.structs import replace

from landwatch.ledger.events import Event, name_in, seconds
from landwatch.model.decisions import Decisions, Lease
from landwatch.model.report import Closure
from landwatch.model.times import DAY


class DecisionFold(Decisions):
    """The closures and leases of one ledger."""

    def __init__(self) -> None:
        self._closures: dict[str, Closure] = {}
        self._closure_ids: dict[str, list[str]] = {}
        """By subject, by content and by day."""
        self._undone: dict[str, bool] = {}
        self._leases: dict[str, Lease] = {}

    def closures_of(self, subject: str) -> list[Closure]:
        return self._listed(f"subject {subject}")

    def closures_of_content(self, fingerprint: str) -> list[Closure]:
        return self._listed(f"content {fingerprint}")

    def closures_between(self, since: float, until: float) -> list[Closure]:
        """Those that were given in that time and not undone, oldest first."""
        days = range(int(max(since, 0) // DAY), int(until // DAY) + 1)
        found = (closure for day in days for closure in self._listed(f"day {day}"))
        return [closure for closure in found if since <= closure.time <= until]

    def all_closures(self) -> list[Closure]:
        """Those that were not undone, oldest first."""
        return sorted(self._standing(self._closures), key=lambda closure: closure.time)

    def lease_on(self, names: Iterable[str]) -> Lease | None:
        leases = filter(None, map(self._leases.get, names))
        return max(leases, key=lambda lease: lease.until, default=None)

    def apply(self, event: Event) -> None:
        if event.type == "closure.added":
            self._add(_closure(event))
        elif event.type == "closure.undone":
            self._undone[event.closure or ""] = True
        elif lease := self._lease_after(event):
            self._leases.update(dict.fromkeys(lease.names, lease))

    def _add(self, closure: Closure) -> None:
        self._closures[closure.id] = closure
        keys = [f"subject {closure.subject}", f"day {int(closure.time // DAY)}"]
        keys += [f"content {closure.fingerprint}"] if closure.fingerprint else []
        for key in keys:
            self._closure_ids.setdefault(key, []).append(closure.id)

    def _listed(self, key: str) -> list[Closure]:
        return self._standing(self._closure_ids.get(key, ()))

    def _standing(self, ids: Iterable[str]) -> list[Closure]:
        return [self._closures[each] for each in ids if each not in self._undone]

    def _lease_after(self, event: Event) -> Lease | None:
        """None if the event changes nothing. Of two hosts that both took it, the first holds it."""
        names = tuple(dict.fromkeys(filter(None, (event.subject, name_in(event.work)))))
        until = event.at if event.type == "lease.released" else seconds(event.until or 0)
        held = self.lease_on(names)
        if held and event.at < held.until:
            names = tuple(dict.fromkeys((*held.names, *names)))
            return replace(held, names=names, until=until) if held.by == event.by else None
        if event.type == "lease.released":
            return None
        return Lease(names=names, by=event.by or "", since=event.at, until=until)


def _closure(event: Event) -> Closure:
    return Closure(
        id=str(event.id),
        time=event.at,
        check=event.check or "",
        subject=event.subject or "",
        fingerprint=event.fingerprint or "",
        reason=event.reason or "",
        by=event.by or "",
        until=None if event.until is None else seconds(event.until),
        false_alarm=event.false_alarm is True,
    )
