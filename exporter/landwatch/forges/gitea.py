"""Gitea and Forgejo, through their REST API."""

import fnmatch
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import count, islice, takewhile
from typing import Any
from urllib.parse import quote

from landwatch.config.forges import Project
from landwatch.forges import answers
from landwatch.forges.answers import CheckRun, branch_name, commit_id, text, timestamp
from landwatch.forges.client import Client
from landwatch.forges.interface import MAX_OPEN, ForgeError
from landwatch.model.forges import CheckState, Details, Summary
from landwatch.model.text import to_os
from landwatch.model.times import MINUTE

_PAGE = 50
_MAX_ITEMS = 1000
"""Of one pull request's statuses or reviews, and of the project's activity."""
_CHECKS: dict[str, CheckState] = {
    "pending": "running",
    "success": "passed",
    "warning": "passed",
    "skipped": "passed",
    "error": "failed",
    "failure": "failed",
}


def api_url(project: Project) -> str:
    return f"{project.forge.url}/api/v1/repos/{project.path}"


class Gitea:
    """A project on Gitea or Forgejo. The scope `read:repository` is enough for all of it."""

    list_shows_checks = False

    def __init__(self, project: Project, client: Client) -> None:
        self._project = project
        self._client = client
        self._rules: dict[str, Any] = {}

    def url_of(self, number: int) -> str:
        return f"{self._project.url}/pulls/{number}"

    def list_open(self) -> list[Summary]:
        # Its pages are by offset, so one that closes meanwhile hides another.
        for _ in range(3):
            found, totals = {}, set()
            for each in islice(self._pages("/pulls", state="open", sort="oldest"), MAX_OPEN + 1):
                found[each["number"]] = each
                totals.add(self._client.headers.get("x-total-count"))
            if len(found) > MAX_OPEN or totals <= {str(len(found)), None}:
                return [self._summary(each) for each in found.values()]
        raise ForgeError("its list of pull requests kept shifting between pages")

    def list_updated(self, since: float) -> Iterator[Summary]:
        listed = map(self._summary, self._pages("/pulls", state="all", sort="recentupdate"))
        return takewhile(lambda each: each.updated_at >= since, listed)

    def read(self, numbers: Sequence[int]) -> list[Summary]:
        return [found for number in numbers if (found := self._one(f"/pulls/{number}"))]

    def find(self, branches: Collection[str], trunk: str) -> list[Summary]:
        base = quote(to_os(trunk), safe="", errors="replace")
        paths = (f"/pulls/{base}/{quote(to_os(each), errors='replace')}" for each in branches)
        return [found for path in paths if (found := self._one(path))]

    def details(self, summaries: Sequence[Summary]) -> dict[int, Details]:
        readers = {"open": self._progress, "closed": self._closing}
        return {
            each.number: readers[each.state](each) if each.state in readers else Details()
            for each in summaries
        }

    def lacking_permissions(self) -> list[str]:
        return []

    def _pages(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        """The server may give fewer than are asked for, so a short page is not the last."""
        seen = 0
        for page in count(1):
            answer = self._client.get(path, **query, limit=_PAGE, page=page)
            total = self._client.headers.get("x-total-count", "")
            items = (answer[key] if key else answer) or []
            seen += len(items)
            yield from items
            if not items or (total.isdecimal() and seen >= int(total)):
                return

    def _unless_missing(self, path: str) -> Any:
        try:
            return self._client.get(path)
        except ForgeError as error:
            if error.status != 404:
                raise
        return None

    def _one(self, path: str) -> Summary | None:
        if not (found := self._unless_missing(path)):
            return None
        if found["state"] != "open":
            # Read on its own, it gives the branch's present tip, which may be newer.
            name = f"pull/{int(found['number'])}/head"
            refs = self._unless_missing(f"/git/refs/{name}") or []
            refs = refs if isinstance(refs, list) else [refs]
            if not (heads := [ref["object"] for ref in refs if ref["ref"] == f"refs/{name}"]):
                return None
            found["head"]["sha"] = heads[0]["sha"]
        return self._summary(found)

    def _summary(self, found: Any) -> Summary:
        head, base = found["head"], found["base"]
        is_open, merge = found["state"] == "open", found.get("merge_commit_sha")
        fork = text((head.get("repo") or {}).get("full_name"), 200)
        return Summary(
            number=int(found["number"]),
            state="open" if is_open else "merged" if found["merged"] else "closed",
            branch=branch_name(head["label"] or head["ref"]),
            head=commit_id(head["sha"]) if head["sha"] else "",
            base=branch_name(base["label"] or base["ref"]),
            fork=None if head["repo_id"] == base["repo_id"] else fork,
            login=text((found.get("user") or {}).get("login")),
            body=found.get("body") or "",
            labels=answers.names(label["name"] for label in found.get("labels") or ()),
            draft=bool(found.get("draft")),
            created_at=timestamp(found["created_at"]),
            updated_at=timestamp(found["updated_at"]),
            ended_at=0 if is_open else timestamp(found["merged_at"] or found["closed_at"]),
            merge_commit=commit_id(merge) if found["merged"] and merge else None,
            # It is also not mergeable as a draft, or while Gitea is still finding out.
            conflict=False if found["mergeable"] else None,
        )

    def _progress(self, summary: Summary) -> Details:
        latest: dict[str, CheckRun] = {}
        for status in islice(
            self._pages(f"/commits/{summary.head}/status", "statuses"), _MAX_ITEMS
        ):
            state = _CHECKS.get(status["status"], "unknown")
            run = CheckRun(status["context"], state, timestamp(status["created_at"]))
            latest.setdefault(run.name, run)
        details = self._reviews(summary)
        runs = list(latest.values())
        if details.review == "approved" and (rule := self._rule(summary))["enable_status_check"]:
            required = rule.get("status_check_contexts") or ()
            absent = (each for each in required if not fnmatch.filter(latest, each))
            runs += (CheckRun(name, "running", 0) for name in absent)
            return answers.with_checks(details, runs, "none" if runs else "running")
        return answers.with_checks(details, runs)

    def _reviews(self, summary: Summary) -> Details:
        latest = {}
        reviews = islice(self._pages(f"/pulls/{summary.number}/reviews"), _MAX_ITEMS)
        for review in sorted(reviews, key=lambda each: each["id"]):
            # Asking someone again makes it their move.
            if review["user"] and review["state"] not in ("COMMENT", "PENDING"):
                latest[review["user"]["login"]] = review
        standing = [each for each in latest.values() if not each["dismissed"]]
        against = [each for each in standing if each["state"] == "REQUEST_CHANGES"]
        approving = [each for each in standing if each["state"] == "APPROVED"]
        if not against:
            official = sum(each["official"] for each in approving)
            if not approving or official < self._rule(summary)["required_approvals"]:
                return Details()
        return Details(
            review="changes_requested" if against else "approved",
            reviewers=answers.names(each["user"]["login"] for each in against or approving),
            reviewed_at=max(timestamp(each["submitted_at"]) for each in against or approving),
        )

    def _rule(self, summary: Summary) -> Any:
        """What its base requires of a pull request."""
        if summary.base not in self._rules:
            found = self._unless_missing(
                f"/branches/{quote(to_os(summary.base), errors='replace')}"
            )
            self._rules[summary.base] = found or {"required_approvals": 0, "enable_status_check": 0}
        return self._rules[summary.base]

    @cached_property
    def _activity(self) -> "_Activity":
        return _Activity(islice(self._pages("/activities/feeds"), _MAX_ITEMS))

    def _closing(self, summary: Summary) -> Details:
        """From the project's activity, since a pull request's timeline needs another scope."""
        around = self._activity.around(summary.ended_at)
        closings = [
            each
            for each in around
            if each["op_type"] == "close_pull_request" and _number_in(each) == summary.number
        ]
        # The activity is written from a queue, so some of it may be yet to come.
        is_provisional = self._client.now() - summary.ended_at < 5 * MINUTE
        if not closings:
            return Details(is_provisional=is_provisional)
        closing = closings[0]
        deletions = [
            each
            for each in around
            if each["op_type"] == "delete_branch"
            and each["id"] < closing["id"]
            and branch_name(each["ref_name"].removeprefix("refs/heads/"))
            in (summary.branch, summary.base)
        ]
        user = closing["act_user"] or {}
        return Details(
            is_provisional=is_provisional,
            closed_by=text(user.get("login")) or None,
            closed_by_bot=user.get("id", 0) < 0 or answers.is_bot(user.get("login", "")),
            closed_by_deletion=bool(deletions) or self._lost_its_fork_branch(summary),
        )

    def _lost_its_fork_branch(self, summary: Summary) -> bool:
        """A deletion in a fork is not in this project's activity."""
        if not summary.fork:
            return summary.fork == ""
        found = self._client.get(f"/pulls/{summary.number}")
        return bool(found["head"]["ref"] == f"refs/pull/{summary.number}/head")


class _Activity:
    """A project's activity, the latest first, read only as far back as it is needed."""

    def __init__(self, unread: Iterator[Any]) -> None:
        self._unread = unread
        self._read: list[tuple[float, Any]] = []

    def around(self, time: float) -> list[Any]:
        while (not self._read or self._read[-1][0] >= time - MINUTE) and (
            each := next(self._unread, None)
        ):
            self._read.append((timestamp(each["created"]), each))
        return [each for at, each in self._read if abs(at - time) <= MINUTE]


def _number_in(activity: Any) -> int:
    """Gitea writes `7|title`, and Forgejo `["7", "title"]`."""
    digits = "".join(takewhile(str.isdecimal, activity["content"].lstrip('["')[:12]))
    return int(digits or 0)
