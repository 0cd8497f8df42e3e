"""GitLab, through its GraphQL API. Its REST API tells how a merge request ended."""

from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256
from itertools import count, islice
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from landwatch.config.forges import Project
from landwatch.forges import answers
from landwatch.forges.answers import CheckRun, branch_name, commit_id, nodes, text, timestamp
from landwatch.forges.client import Client
from landwatch.forges.interface import MAX_OPEN, ForgeError
from landwatch.model.forges import CheckState, Details, Summary
from landwatch.model.text import to_os
from landwatch.model.times import DAY, format_time

_PAGE = 100
_BATCH = 20
_EVENT_PAGES = 5
_CHECKS: dict[str, CheckState] = {
    **dict.fromkeys(("SUCCESS", "SKIPPED"), "passed"),
    **dict.fromkeys(("FAILED", "CANCELED", "CANCELING"), "failed"),
    **dict.fromkeys(("CREATED", "PREPARING", "PENDING", "RUNNING", "SCHEDULED"), "running"),
    **dict.fromkeys(("MANUAL", "WAITING_FOR_RESOURCE", "WAITING_FOR_CALLBACK"), "running"),
}
_NO_OBSTACLE = (None, "MERGEABLE", "UNCHECKED", "CHECKING", "PREPARING", "NOT_OPEN")

_REVIEWS = """
  iid
  approvedBy(first: 20) { nodes { username } }
  reviewers(first: 20) { nodes { username mergeRequestInteraction { reviewState } } }"""
_SUMMARY = (
    _REVIEWS
    + """
  state draft description createdAt updatedAt mergedAt closedAt
  sourceBranch targetBranch diffHeadSha mergeCommitSha
  sourceProjectId targetProjectId sourceProject { fullPath }
  author { username }
  labels(first: 20) { nodes { title } }
  mergeStatusEnum detailedMergeStatus autoMergeEnabled
  headPipeline { id status }"""
)
_DETAILS = (
    _REVIEWS
    + """
  approved
  headPipeline {
    status createdAt finishedAt
    jobs(first: 20, retried: false, statuses: [FAILED, RUNNING, PENDING]) {
      nodes { name status allowFailure }
    }
  }"""
)
_QUERY = """
query(
  $path: ID!, $first: Int, $after: String, $sort: MergeRequestSort, $state: MergeRequestState,
  $since: Time, $iids: [String!], $branches: [String!]
) {
  project(fullPath: $path) {
    fullPath
    mergeRequests(
      first: $first, after: $after, sort: $sort, state: $state,
      updatedAfter: $since, iids: $iids, sourceBranches: $branches
    ) {
      pageInfo { hasNextPage endCursor }
      nodes { FIELDS }
    }
  }
}"""


def api_url(project: Project) -> str:
    return f"{project.forge.url}/api"


class GitLab:
    """A project on GitLab. The scope `read_api` is enough for all of it."""

    list_shows_checks = True

    def __init__(self, project: Project, client: Client) -> None:
        self._project = project
        self._client = client
        self._rest = f"/v4/projects/{quote(project.path, safe='')}"

    def url_of(self, number: int) -> str:
        return f"{self._project.url}/-/merge_requests/{number}"

    def list_open(self) -> list[Summary]:
        # In this order, no change moves a merge request to a page that was already read.
        listed = self._list(_SUMMARY, state="opened", sort="CREATED_ASC")
        return [_summary(each) for each in islice(listed, MAX_OPEN + 1)]

    def list_updated(self, since: float) -> Iterator[Summary]:
        return map(_summary, self._list(_SUMMARY, since=format_time(since), sort="UPDATED_DESC"))

    def read(self, numbers: Sequence[int]) -> list[Summary]:
        return [_summary(each) for each in self._each(numbers, _SUMMARY)]

    def find(self, branches: Collection[str], trunk: str) -> list[Summary]:
        return [
            _summary(each)
            for batch in answers.batches(sorted(branches), _BATCH)
            for each in islice(self._list(_SUMMARY, branches=batch, sort="CREATED_DESC"), _PAGE)
        ]

    def details(self, summaries: Sequence[Summary]) -> dict[int, Details]:
        numbers = [each.number for each in summaries if each.state == "open"]
        read = {int(each["iid"]): _progress(each) for each in self._each(numbers, _DETAILS)}
        return {each.number: read.get(each.number) or self._ending(each) for each in summaries}

    def lacking_permissions(self) -> list[str]:
        try:
            self._client.get(f"{self._rest}/pipelines", per_page=1)
        except ForgeError as error:
            if error.status != 403:
                raise
            return ["the Reporter role, to see pipelines"]
        return []

    def _each(self, numbers: Sequence[int], fields: str) -> Iterator[Any]:
        for batch in answers.batches(numbers, _BATCH):
            yield from self._list(fields, iids=list(map(str, batch)), first=_BATCH)

    def _list(self, fields: str, **filters: Any) -> Iterator[Any]:
        variables = {"path": self._project.path, "first": _PAGE, **filters}
        while True:
            project = self._client.query(_QUERY.replace("FIELDS", fields), variables)["project"]
            if not project or project["mergeRequests"] is None:
                # GraphQL gives null whatever the cause, and REST names it.
                project = self._client.get(self._rest)
                self._require_same(project["path_with_namespace"])
                raise ForgeError("the token cannot see its merge requests; it needs `read_api`")
            self._require_same(project["fullPath"])
            yield from nodes(page := project["mergeRequests"])
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]

    def _require_same(self, path: str) -> None:
        if path.lower() != self._project.path.lower():
            raise ForgeError(f"it was renamed to {text(path, 200)}; run `git remote set-url`")

    def _ending(self, summary: Summary) -> Details:
        if summary.state == "open" or summary.merge_commit:
            return Details()
        found = self._client.get(f"{self._rest}/merge_requests/{summary.number}")
        if summary.state == "merged":
            # It was fast-forwarded, to a squash or to its own head.
            return Details(merge_commit=commit_id(found["squash_commit_sha"] or found["sha"]))
        login = text((found["closed_by"] or {}).get("username"))
        source = f"/v4/projects/{int(found['source_project_id'] or 0)}"
        closed_at = timestamp(found["closed_at"]) or summary.ended_at  # Here, to the millisecond.
        return Details(
            closed_by=login or None,
            closed_by_bot=answers.is_bot(login),
            closed_by_deletion=not found["source_project_id"]
            or self._was_deleted(source, summary.branch, closed_at)
            or self._was_deleted(self._rest, summary.base, closed_at),
        )

    def _was_deleted(self, project: str, branch: str, closed_at: float) -> bool:
        """Whether the branch is gone, and is not known to have outlived the merge request."""
        name = quote(to_os(branch), safe="", errors="replace")
        try:
            self._client.get(f"{project}/repository/branches/{name}")
        except ForgeError as error:
            if error.status not in (403, 404):
                raise
            deleted_at = self._deleted_at(project, branch, closed_at)
            return deleted_at is None or deleted_at <= closed_at
        return False

    def _deleted_at(self, project: str, branch: str, closed_at: float) -> float | None:
        query = {"action": "pushed", "after": format_time(closed_at - 2 * DAY)[:10], "sort": "asc"}
        for page in islice(count(1), _EVENT_PAGES):
            try:
                events = self._client.get(f"{project}/events", **query, per_page=_PAGE, page=page)
            except ForgeError as error:
                if error.status not in (403, 404):
                    raise
                break
            for event in events:
                push = event.get("push_data") or {}
                if push.get("action") == "removed" and branch_name(push["ref"] or "") == branch:
                    return timestamp(event["created_at"])
            if not self._client.headers.get("x-next-page"):
                break
        return None


def _summary(found: Any) -> Summary:
    state, status = found["state"], found["detailedMergeStatus"]
    fork = text((found["sourceProject"] or {}).get("fullPath"), 200)
    merge = found["mergeCommitSha"] if state == "merged" else None
    conflict = {"CANNOT_BE_MERGED": True, "CAN_BE_MERGED": False}.get(found["mergeStatusEnum"])
    progress = [found[field] for field in ("headPipeline", "approvedBy", "reviewers")]
    return Summary(
        number=int(found["iid"]),
        state=state if state in ("merged", "closed") else "open",
        branch=branch_name(found["sourceBranch"]),
        head=commit_id(found["diffHeadSha"]) if found["diffHeadSha"] else "",
        base=branch_name(found["targetBranch"]),
        fork=None if found["sourceProjectId"] == found["targetProjectId"] else fork,
        login=text((found["author"] or {}).get("username")),
        body=found["description"] or "",
        labels=answers.names(label["title"] for label in nodes(found["labels"])),
        draft=bool(found["draft"]),
        created_at=timestamp(found["createdAt"]),
        updated_at=timestamp(found["updatedAt"]),
        ended_at=timestamp(found["mergedAt"] or found["closedAt"] or found["updatedAt"])
        if state in ("merged", "closed")
        else 0,
        merge_commit=commit_id(merge) if merge else None,
        conflict=conflict,
        queued=bool(found["autoMergeEnabled"]) and status != "NOT_APPROVED",
        obstacle=""
        if status in _NO_OBSTACLE
        else f"GitLab says: {text(status).lower().replace('_', ' ')}",
        checks_and_reviews=sha256(str(progress).encode()).hexdigest()[:12],
    )


def _progress(found: Any) -> Details:
    against = [
        each
        for each in nodes(found["reviewers"])
        if (each["mergeRequestInteraction"] or {}).get("reviewState") == "REQUESTED_CHANGES"
    ]
    # `approved` is also true where no approval is required and nobody gave one.
    deciding = against or (nodes(found["approvedBy"]) if found["approved"] else [])
    details = Details(
        review="changes_requested" if against else "approved" if deciding else "none",
        reviewers=answers.names(each["username"] for each in deciding),
    )
    if not (pipeline := found["headPipeline"]):
        return answers.with_checks(details, [])
    state = _CHECKS.get(pipeline["status"], "unknown")
    runs = [
        CheckRun(job["name"], state, 0)
        for job in nodes(pipeline["jobs"])
        if _CHECKS.get(job["status"]) == state and not job["allowFailure"]
    ]
    at = pipeline["createdAt"] if state == "running" else pipeline["finishedAt"]
    return replace(answers.with_checks(details, runs, state), checks_at=timestamp(at))
