"""GitHub and GitHub Enterprise Server, through their GraphQL API."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from msgspec.structs import replace

from landwatch.config.forges import Project
from landwatch.forges import answers
from landwatch.forges.answers import CheckRun, branch_name, commit_id, nodes, text, timestamp
from landwatch.forges.client import Client
from landwatch.forges.interface import MAX_OPEN, ForgeError
from landwatch.model.forges import CheckState, Details, Summary
from landwatch.model.times import MINUTE

_PAGE = 50
"""GitHub gives up on a query after ten seconds, which a full page of 100 often takes."""
_BATCH = 20
_CHECKS: dict[str, CheckState] = {
    **dict.fromkeys(("SUCCESS", "NEUTRAL", "SKIPPED"), "passed"),
    **dict.fromkeys(("PENDING", "EXPECTED", "STALE"), "running"),
    **dict.fromkeys(("FAILURE", "ERROR", "CANCELLED", "TIMED_OUT"), "failed"),
    **dict.fromkeys(("ACTION_REQUIRED", "STARTUP_FAILURE"), "failed"),
}
_OBSTACLES = {"BEHIND": "it is behind its base", "BLOCKED": "a rule of its base blocks it"}

_SUMMARY = """
fragment summary on PullRequest {
  number state isDraft body createdAt updatedAt closedAt
  headRefName headRefOid baseRefName isCrossRepository headRepository { nameWithOwner }
  author { __typename login }
  labels(first: 20) { nodes { name } }
  mergeCommit { oid }
  mergeable mergeStateStatus reviewDecision isInMergeQueue autoMergeRequest { enabledAt }
  commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
}"""
_DETAILS = """
fragment details on PullRequest {
  reviewDecision
  latestOpinionatedReviews(first: 50) { nodes { state submittedAt author { login } } }
  reviewRequests(first: 50) { nodes { requestedReviewer { ... on User { login } } } }
  commits(last: 1) { nodes { commit { statusCheckRollup {
    state
    contexts(first: 100) {
      totalCount
      nodes {
        ... on StatusContext { context state createdAt }
        ... on CheckRun {
          name conclusion startedAt completedAt databaseId
          checkSuite { app { slug } workflowRun { workflow { name } } }
        }
      }
    }
  } } } }
  timelineItems(last: 10, itemTypes: [
    CLOSED_EVENT, REOPENED_EVENT, READY_FOR_REVIEW_EVENT,
    HEAD_REF_DELETED_EVENT, BASE_REF_DELETED_EVENT
  ]) {
    nodes {
      __typename
      ... on ClosedEvent { createdAt actor { __typename login } }
      ... on ReopenedEvent { createdAt }
      ... on ReadyForReviewEvent { createdAt }
      ... on HeadRefDeletedEvent { createdAt }
      ... on BaseRefDeletedEvent { createdAt }
    }
  }
}"""
_LIST = """
  pullRequests(states: $states, orderBy: $order, first: $first, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { ...summary }
  }"""
_OF_BRANCH = "ALIAS: pullRequests(headRefName: $ALIAS, last: 5) { nodes { ...summary } }"
_LIST_VARIABLES = ", $states: [PullRequestState!], $order: IssueOrder, $first: Int, $after: String"


def api_url(project: Project) -> str:
    host = project.forge.host
    is_hosted = host == "github.com" or host.endswith(".ghe.com")
    return f"https://api.{host}" if is_hosted else f"{project.forge.url}/api"


class GitHub:
    """A repository on GitHub."""

    list_shows_checks = True

    def __init__(self, project: Project, client: Client) -> None:
        self._project = project
        self._client = client

    def url_of(self, number: int) -> str:
        return f"{self._project.url}/pull/{number}"

    def list_open(self) -> list[Summary]:
        # In this order, no change moves a pull request to a page that was already read.
        listed = self._list(["OPEN"], {"field": "CREATED_AT", "direction": "ASC"}, _PAGE)
        return list(islice(listed, MAX_OPEN + 1))

    def list_updated(self, since: float) -> Iterator[Summary]:
        order = {"field": "UPDATED_AT", "direction": "DESC"}
        listed = self._list(["MERGED", "CLOSED"], order, _PAGE // 2)
        return takewhile(lambda each: each.updated_at >= since, listed)

    def read(self, numbers: Sequence[int]) -> list[Summary]:
        return [_summary(found) for _, found in self._each(numbers, "summary", _SUMMARY)]

    def find(self, branches: Collection[str], trunk: str) -> list[Summary]:
        found = []
        for batch in answers.batches(sorted(branches), _BATCH):
            names = {f"b{place}": name for place, name in enumerate(batch)}
            fields = " ".join(_OF_BRANCH.replace("ALIAS", alias) for alias in names)
            declared = "".join(f", ${alias}: String" for alias in names)
            answer = self._query(fields, _SUMMARY, declared, names)
            found += [_summary(each) for alias in names for each in nodes(answer[alias])]
        return found

    def details(self, summaries: Sequence[Summary]) -> dict[int, Details]:
        unmerged = [each.number for each in summaries if each.state != "merged"]
        read = {
            number: _details(found, "unknown" if self._client.was_refused_in_part else "none")
            for number, found in self._each(unmerged, "details", _DETAILS)
        }
        return {each.number: read.get(each.number, Details()) for each in summaries}

    def lacking_permissions(self) -> list[str]:
        fields = "pullRequests(last: 10) { nodes { ...details } }"
        try:
            self._query(fields, _DETAILS, optional="")
        except ForgeError as error:
            if error.status != 403:
                raise
            return ["read access to Checks, Actions and Commit statuses, to name a failed check"]
        return []

    def _list(self, states: list[str], order: dict[str, str], size: int) -> Iterator[Summary]:
        after = None
        while True:
            variables = {"states": states, "order": order, "first": size, "after": after}
            try:
                page = self._query(_LIST, _SUMMARY, _LIST_VARIABLES, variables)["pullRequests"]
            except ForgeError as error:
                if error.status not in (502, 504) or error.retry_after or size < _PAGE // 2:
                    raise
                size //= 2
                continue
            yield from map(_summary, nodes(page))
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def _each(self, numbers: Sequence[int], name: str, fragment: str) -> Iterator[tuple[int, Any]]:
        for batch in answers.batches(numbers, _BATCH):
            fields = " ".join(f"n{n}: pullRequest(number: {n}) {{ ...{name} }}" for n in batch)
            answer = self._query(fields, fragment)
            yield from ((n, answer[f"n{n}"]) for n in batch if answer[f"n{n}"])

    def _query(
        self,
        fields: str,
        fragment: str,
        declared: str = "",
        variables: dict[str, Any] | None = None,
        optional: str = "commits",
    ) -> Any:
        owner, name = self._project.path.split("/")
        query = (
            f"query($owner: String!, $name: String!{declared}) {{ "
            f"repository(owner: $owner, name: $name) {{ nameWithOwner {fields} }} }}{fragment}"
        )
        variables = {"owner": owner, "name": name, **(variables or {})}
        repository = self._client.query(query, variables, optional)["repository"]
        if (path := repository["nameWithOwner"]).lower() != self._project.path.lower():
            raise ForgeError(f"it was renamed to {text(path, 200)}; run `git remote set-url`")
        return repository


def _summary(found: Any) -> Summary:
    fork = text((found["headRepository"] or {}).get("nameWithOwner"), 200)
    is_merged = found["state"] == "MERGED"
    merge = found["mergeCommit"] if is_merged else None
    needs_review = found["reviewDecision"] == "REVIEW_REQUIRED"
    return Summary(
        number=int(found["number"]),
        state="open" if found["state"] == "OPEN" else "merged" if is_merged else "closed",
        branch=branch_name(found["headRefName"]),
        head=commit_id(found["headRefOid"]),
        base=branch_name(found["baseRefName"]),
        fork=fork if found["isCrossRepository"] else None,
        login=_login(found["author"]),
        body=found["body"],
        labels=answers.names(label["name"] for label in nodes(found["labels"])),
        draft=bool(found["isDraft"]),
        created_at=timestamp(found["createdAt"]),
        updated_at=timestamp(found["updatedAt"]),
        ended_at=timestamp(found["closedAt"]),
        merge_commit=commit_id(merge["oid"]) if merge else None,
        conflict={"CONFLICTING": True, "MERGEABLE": False}.get(found["mergeable"]),
        queued=bool(found["isInMergeQueue"] or (found["autoMergeRequest"] and not needs_review)),
        obstacle=_OBSTACLES.get(found["mergeStateStatus"], ""),
        checks_and_reviews=text(f"{(_rollup(found) or {}).get('state')} {found['reviewDecision']}"),
    )


def _login(actor: Any) -> str:
    """As the REST API and commits write it."""
    suffix = "[bot]" if actor and actor["__typename"] == "Bot" else ""
    return text(actor["login"].removesuffix(suffix)) + suffix if actor else ""


def _rollup(found: Any) -> Any:
    return next((each["commit"]["statusCheckRollup"] for each in nodes(found["commits"])), None)


def _details(found: Any, if_no_checks: CheckState) -> Details:
    details = _with_events(_reviews(found), nodes(found["timelineItems"]))
    rollup = _rollup(found)
    return _with_checks(details, rollup) if rollup else replace(details, checks=if_no_checks)


def _reviews(found: Any) -> Details:
    requests = (each["requestedReviewer"] or {} for each in nodes(found["reviewRequests"]))
    asked_again = {each.get("login") for each in requests}
    reviews = [each for each in nodes(found["latestOpinionatedReviews"]) if each["author"]]
    against = [each for each in reviews if each["state"] == "CHANGES_REQUESTED"]
    deciding = [each for each in against if each["author"]["login"] not in asked_again]
    if not against and found["reviewDecision"] in ("APPROVED", None):
        deciding = [each for each in reviews if each["state"] == "APPROVED"]
    if not deciding:
        return Details()
    return Details(
        review="changes_requested" if against else "approved",
        reviewers=answers.names(each["author"]["login"] for each in deciding),
        reviewed_at=max(timestamp(each["submittedAt"]) for each in deciding),
    )


def _with_checks(details: Details, rollup: Any) -> Details:
    contexts = nodes(rollup["contexts"])
    latest: dict[str, CheckRun] = {}
    for each in sorted(contexts, key=lambda each: each.get("databaseId") or 0):
        if "context" in each:
            name, state, at = each["context"], each["state"], each["createdAt"]
        else:
            name, state = each["name"], each["conclusion"] or "PENDING"
            at = each["completedAt"] or each["startedAt"]
        # A run that was tried again stays in the list, and in GitHub's own verdict.
        key = f"{name} {each.get('checkSuite')}"
        latest[key] = CheckRun(name, _CHECKS.get(state, "unknown"), timestamp(at))
    is_whole = len(contexts) == rollup["contexts"]["totalCount"] > 0
    overall = "none" if is_whole else _CHECKS.get(rollup["state"], "unknown")
    details = answers.with_checks(details, list(latest.values()), overall)
    is_retried = details.checks == "running" and _CHECKS.get(rollup["state"]) != "running"
    return replace(details, is_provisional=is_retried)


def _with_events(details: Details, events: list[Any]) -> Details:
    def times(*kinds: str) -> list[float]:
        return [timestamp(each["createdAt"]) for each in events if each["__typename"] in kinds]

    details = replace(details, ready_at=max([0, *times("ReopenedEvent", "ReadyForReviewEvent")]))
    closing = next((each for each in events[::-1] if each["__typename"] == "ClosedEvent"), None)
    if not closing:
        return details
    login, closed_at = _login(closing["actor"]), timestamp(closing["createdAt"])
    # GitHub records the two in either order, to the second.
    deletions = times("HeadRefDeletedEvent", "BaseRefDeletedEvent")
    return replace(
        details,
        closed_by=login or None,
        closed_by_bot=answers.is_bot(login),
        closed_by_deletion=any(-MINUTE <= at - closed_at <= 1 for at in deletions),
    )
