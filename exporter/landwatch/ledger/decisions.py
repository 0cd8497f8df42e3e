"""Folds closure and lease events into the decisions that the checks look up."""

from collections.abc import Iterable

from msgspec.structs import replace

from landwatch.ledger.events import Event, name_in, seconds
from landwatch.ledger.tables import Tables
from landwatch.model.decisions import Decisions, Lease
from landwatch.model.report import Closure
from landwatch.model.times import DAY


class DecisionFold(Decisions):
    """The closures and leases of one ledger."""

    def __init__(self, tables: Tables) -> None:
        self._closures = tables.new("closures", Closure)
        self._closure_ids = tables.new("closure ids", list[str])
        """By subject, by content and by day."""
        self._undone = tables.new("undone closures", bool)
        self._leases = tables.new("leases", Lease)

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
        leases = filter(None, map(self._leases.find, names))
        return max(leases, key=lambda lease: lease.until, default=None)

    def age_of_undone(self, event: Event) -> float:
        """How long the closure had stood that this event takes back; 0 for any other event."""
        closure = event.type == "closure.undone" and self._closures.find(event.closure or "")
        return event.at - closure.time if closure else 0

    def last_heard(self, event: Event) -> float:
        """When its subject was last closed, or until when it was held."""
        if event.type == "closure.added":
            return max((each.time for each in self.closures_of(event.subject or "")), default=0)
        lease = self.lease_on(_lease_names(event))
        return lease.until if lease else 0

    def apply(self, event: Event) -> None:
        if event.type == "closure.added":
            self._add(_closure(event))
        elif event.type == "closure.undone":
            self._undone[event.closure or ""] = True
        elif lease := self._lease_after(event):
            for name in lease.names:
                self._leases[name] = lease

    def _add(self, closure: Closure) -> None:
        self._closures[closure.id] = closure
        keys = [f"subject {closure.subject}", f"day {int(closure.time // DAY)}"]
        keys += [f"content {closure.fingerprint}"] if closure.fingerprint else []
        for key in keys:
            ids = self._closure_ids[key] = self._closure_ids.find(key) or []
            ids.append(closure.id)

    def _listed(self, key: str) -> list[Closure]:
        return self._standing(self._closure_ids.find(key) or ())

    def _standing(self, ids: Iterable[str]) -> list[Closure]:
        return [self._closures[each] for each in ids if not self._undone.find(each)]

    def _lease_after(self, event: Event) -> Lease | None:
        """None if the event changes nothing. Of two hosts that both took it, the first holds it."""
        names = _lease_names(event)
        until = event.at if event.type == "lease.released" else seconds(event.until or 0)
        held = self.lease_on(names)
        if held and event.at < held.until:
            names = tuple(dict.fromkeys((*held.names, *names)))
            return replace(held, names=names, until=until) if held.by == event.by else None
        if event.type == "lease.released":
            return None
        return Lease(names=names, by=event.by or "", since=event.at, until=until)


def _lease_names(event: Event) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (event.subject, name_in(event.work)))))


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
