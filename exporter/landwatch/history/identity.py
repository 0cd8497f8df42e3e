"""Decides which known piece of work each thing that a scan saw is."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from landwatch.history.current import Current
from landwatch.history.state import Tracked
from landwatch.model.facts import Ending, Outcome

_GOES_ON = (None, "closed", "declined")
"""After any other outcome, more work by the same task is another piece."""


def just_gone(subject: str) -> tuple[str, str, str]:
    """Stands for `missing_key` until the piece is paired with its finding."""
    return ("", subject, "")


def missing_key(work: Current) -> tuple[str, str, str]:
    return (work.every_finding[0].check, work.name, work.fingerprint)


def pieces_that_ended(
    ending: Ending, pieces: dict[str, Tracked], missing: list[Current]
) -> list[str]:
    """The ids of the pieces that an ending is about: more than one, if one was merged in."""
    here = [key for key, each in pieces.items() if ending.subject in each.places]
    if ending.outcome in (Outcome.LOST, Outcome.DISCARDED) or ending.of != "commits":
        return [] if ending.in_part else here
    # A name can be both lost and in use again.
    reported = set(map(missing_key, missing))
    found_again = [
        key
        for key, each in pieces.items()
        if each.missing and each.missing[0] and each.missing not in reported
        if each.missing[1] == ending.subject
    ]
    same = [
        key
        for key, each in pieces.items()
        if each.piece.outcome == "lost" and each.piece.tip == ending.commit
    ]
    if same:
        marks = {pieces[key].missing for key in same}
        return [*same, *(k for k in found_again if k not in same and pieces[k].missing in marks)]
    return found_again if ending.in_part else here or found_again


def identify(
    there: list[Current], missing: list[Current], pieces: dict[str, Tracked]
) -> list[tuple[Current, list[str]]]:
    """Pair each with the ids of its pieces, which are none if it is new.

    The surest signs are tried first, and a piece is given to one place only.
    """
    content = [work for work in there if work.starts]
    matcher = _Matcher(pieces, content)
    matcher.match(missing, lambda work: matcher.reported[missing_key(work)])
    matcher.match(missing, matcher.deleted)
    matcher.match(missing, matcher.rewound)
    matcher.match(missing, matcher.merged_in, also_matched=True)
    matcher.match(content, matcher.renamed_from)
    matcher.match(content, lambda work: matcher.at[work.places[0]] if work.places else ())
    matcher.match(content, matcher.recovered)
    matcher.match(content, matcher.left_behind)
    matcher.match(content, matcher.of_tasks, also_matched=True)
    matcher.match(missing, lambda work: matcher.gone_from[work.name][:1])
    matcher.match(missing, lambda work: matcher.at[work.name])
    pairs = [(work, matcher.found[id(work)]) for work in (*missing, *content)]
    # A task with nothing in its place may belong to work that is elsewhere, or gone.
    for work in (work for work in there if not work.starts):
        keys = [key for task in work.tasks for key in matcher.with_task[task.key][-1:]]
        if not keys and work.open_tasks:
            keys = [key for name in work.places[:1] for key in matcher.at[name]]
        pairs.append((work, list(dict.fromkeys(keys))))
    return pairs


class _Matcher:
    def __init__(self, pieces: dict[str, Tracked], content: list[Current]) -> None:
        self._pieces = pieces
        self._by_name = {work.name: work for work in content}
        self.found: dict[int, list[str]] = defaultdict(list)
        self.at: dict[str, list[str]] = defaultdict(list)
        self.with_content: dict[str, list[str]] = defaultdict(list)
        self.with_task: dict[str, list[str]] = defaultdict(list)
        self.reported: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        self.gone_from: dict[str, list[str]] = defaultdict(list)
        self._taken: set[str] = set()
        for key, each in sorted(pieces.items(), key=lambda item: item[1].scan):
            for place in each.places:
                self.at[place].append(key)
            for task in each.tasks:
                self.with_task[task].append(key)
            if each.piece.fingerprint:
                self.with_content[each.piece.fingerprint].append(key)
            if each.missing:
                self.reported[each.missing].append(key)
                self.gone_from[each.missing[1]].append(key)

    def match(
        self,
        works: list[Current],
        candidates: Callable[[Current], Iterable[str]],
        *,
        also_matched: bool = False,
    ) -> None:
        for work in works:
            if also_matched or not self.found[id(work)]:
                keys = [key for key in dict.fromkeys(candidates(work)) if key not in self._taken]
                self.found[id(work)] += keys
                self._taken.update(keys)

    def renamed_from(self, work: Current) -> Iterable[str]:
        for name in work.tip.former_names if work.tip else ():
            for key in self.at[name]:
                # Another branch may have taken the old name since.
                other, known = self._by_name.get(name), self._pieces[key].piece.fingerprint
                if not other or other.fingerprint != known == work.fingerprint:
                    yield key

    def deleted(self, work: Current) -> Iterable[str]:
        for key in self.with_content[work.fingerprint]:
            each = self._pieces[key]
            was_there = work.name in each.places and work.name not in self._by_name
            if was_there or (each.missing and each.missing[1] == work.name):
                yield key

    def rewound(self, work: Current) -> Iterable[str]:
        """Those that had landed in commits that trunk has lost."""
        for key, each in self._pieces.items() if work.dropped else ():
            piece = each.piece
            if piece.outcome == "landed" and not work.dropped.isdisjoint((piece.commit, piece.tip)):
                yield key

    def merged_in(self, work: Current) -> Iterable[str]:
        for key in self.gone_from[work.name]:
            if self._pieces[key].merged and self._pieces[key].missing == just_gone(work.name):
                yield key

    def recovered(self, work: Current) -> Iterable[str]:
        for key in self.with_content[work.fingerprint]:
            each = self._pieces[key]
            # What has landed is back only if trunk was rewound. A copy of it is new work.
            is_same_commit = work.tip and work.tip.commit == each.piece.tip
            if key not in self._taken and (each.piece.outcome != "landed" or is_same_commit):
                return [key, *(self.reported[each.missing] if each.missing else ())]
        return ()

    def left_behind(self, work: Current) -> Iterable[str]:
        """Edits and detached commits stay with a worktree that switches branch."""
        for key in self.at[work.worktree or ""]:
            if not (self._pieces[key].piece.tip and self._pieces[key].piece.branch):
                yield key

    def of_tasks(self, work: Current) -> Iterable[str]:
        for task in work.open_tasks:
            keys = self.with_task[task.key]
            yield from (key for key in keys if self._pieces[key].piece.outcome in _GOES_ON)
