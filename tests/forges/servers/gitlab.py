"""A stand-in for GitLab.

No package has GitLab's GraphQL schema, so gitlab.graphql declares the part that is used.
"""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import graphql

from forges.servers.stand_in import StandIn, connection, iso, page

STATES = {"passed": "SUCCESS", "failed": "FAILED", "running": "RUNNING"}
NOT_FOUND = (404, {}, {"message": "404 Not found"})


def precisely(timestamp):
    return datetime.fromtimestamp(timestamp, UTC).isoformat()


class GitLabStandIn(StandIn):
    kind = "gitlab"
    path = "team/tools/app"

    @staticmethod
    @cache
    def schema():
        file = Path(__file__).with_suffix(".graphql")
        return graphql.build_schema(file.read_text(), assume_valid=True)

    def root(self):
        def project(_info, **query):
            if query["fullPath"] == "rita/app":
                return {"fullPath": "rita/app", "mergeRequests": connection([])}
            found = {"fullPath": self.name, "mergeRequests": self._list}
            return found if query["fullPath"] == self.name else None

        return {"project": project}

    def rate_limit(self):
        left = {"RateLimit-Limit": self.quota, "RateLimit-Remaining": (self.quota or 1) - 1}
        return left if self.quota else {}

    def rest(self, url):
        project, *rest = map(unquote, urlsplit(url).path.split("/")[4:])
        if project not in (self.path, "1", "2"):
            return NOT_FOUND
        match rest:
            case []:
                return 200, {}, {"path_with_namespace": self.name}
            case ["pipelines"]:
                return 200, {}, []
            case ["merge_requests", number]:
                return 200, {}, self._over_rest(self.pulls[int(number)])
            case ["repository", "branches", name]:
                return (200, {}, {}) if name in self.branches(project == "2") else NOT_FOUND
            case ["events"]:
                removals = [
                    {"created_at": precisely(at), "push_data": {"action": "removed", "ref": name}}
                    for name, at in self.deletions.items()
                ]
                return 200, {}, removals
        raise AssertionError(url)

    def _over_rest(self, pull):
        return {
            "sha": pull.head,
            "squash_commit_sha": pull.merge_commit if pull.squashed else None,
            "closed_by": pull.closed_by and {"username": pull.closed_by},
            "closed_at": precisely(pull.ended_at),
            "source_project_id": 2 if pull.fork else 1,
        }

    def _list(self, _info, **query):
        since = query.get("updatedAfter")
        since = datetime.fromisoformat(since).timestamp() if since else 0
        found = [
            pull
            for pull in self.pulls.values()
            if pull.updated_at >= since
            and query.get("state") in (None, pull.state.replace("open", "opened"))
            and str(pull.number) in (query.get("iids") or [str(pull.number)])
            and pull.branch in (query.get("sourceBranches") or [pull.branch])
        ]
        key, direction = (query.get("sort") or "CREATED_DESC").lower().split("_")
        found.sort(key=lambda pull: getattr(pull, f"{key}_at"), reverse=direction == "desc")
        return page(found, query["first"], query.get("after"), show=self._show)

    def _show(self, pull):
        state = "REQUESTED_CHANGES" if not (pull.approved or pull.asked_again) else "UNREVIEWED"
        reviewer = {"username": "rita", "mergeRequestInteraction": {"reviewState": state}}
        status, detailed = {
            True: ("CANNOT_BE_MERGED", "CONFLICT"),
            False: ("CAN_BE_MERGED", "MERGEABLE"),
            None: ("CHECKING", "CHECKING"),
        }[pull.conflict]
        return {
            "iid": str(pull.number),
            "state": pull.state.replace("open", "opened"),
            "draft": pull.draft,
            "description": pull.body or None,
            "createdAt": iso(pull.created_at),
            "updatedAt": iso(pull.updated_at),
            "mergedAt": iso(pull.ended_at) if pull.state == "merged" else None,
            "closedAt": iso(pull.ended_at) if pull.state == "closed" else None,
            "sourceBranch": pull.branch,
            "targetBranch": pull.base,
            "diffHeadSha": pull.head,
            "mergeCommitSha": None if pull.squashed else pull.merge_commit,
            "sourceProjectId": 2 if pull.fork else 1,
            "targetProjectId": 1,
            "sourceProject": {"fullPath": "rita/app" if pull.fork else self.name},
            "author": {"username": pull.author},
            "labels": connection([]),
            "mergeStatusEnum": status,
            "detailedMergeStatus": "DRAFT_STATUS" if pull.draft else detailed,
            "autoMergeEnabled": pull.queued,
            "approved": True,  # as where no approval is required
            "approvedBy": connection([{"username": "rita"}] if pull.approved else []),
            "reviewers": connection([] if pull.approved is None else [reviewer]),
            "headPipeline": self._pipeline(pull),
        }

    def _pipeline(self, pull):
        if not (checks := pull.checks_of_head):
            return None
        latest = {name: state for name, state, _ in checks}
        jobs = [{"name": n, "status": STATES[s], "allowFailure": False} for n, s in latest.items()]
        return {
            "id": f"gid://gitlab/Ci::Pipeline/{pull.head}",
            "status": STATES[pull.overall],
            "createdAt": iso(checks[0][2]),
            "finishedAt": None if pull.overall == "running" else iso(checks[-1][2]),
            "jobs": connection([job for job in jobs if job["status"] != "SUCCESS"]),
        }
