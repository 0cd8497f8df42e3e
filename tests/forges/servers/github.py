"""A stand-in for GitHub Enterprise Server, held to GitHub's published GraphQL schema."""

import json
import time
from functools import cache

import graphql

from forges.servers.stand_in import StandIn, connection, iso, page
from support.commands import PROJECT

SCHEMA = PROJECT / ".tools/forge-schemas/node_modules/@octokit/graphql-schema/schema.json"
STATES = {"passed": "SUCCESS", "failed": "FAILURE", "running": "PENDING"}


class RefusalError(Exception):
    """An error that GitHub itself would give, with its type as the first argument."""


def actor(login):
    is_bot = login.endswith(("[bot]", "-bot"))
    return {"__typename": "Bot" if is_bot else "User", "login": login.removesuffix("[bot]")}


class GitHubStandIn(StandIn):
    kind = "github"
    hides_checks = False
    """As it does from a fine-grained token."""
    points = 0

    @staticmethod
    @cache
    def schema():
        assert SCHEMA.exists(), "GitHub's schema is missing; `make test` installs it"
        published = json.loads(SCHEMA.read_bytes())
        return graphql.build_client_schema(published.get("data", published), assume_valid=True)

    def root(self):
        self._connections = 0
        return {"repository": self._repository}

    def refusal(self, error):
        if not isinstance(error.original_error, RefusalError):
            raise error
        kind, message = error.original_error.args
        return {"type": kind, "message": message, "path": error.path}

    def rate_limit(self):
        self.points += max(round(self._connections / 100), 1)
        if not self.quota:
            return {}
        left = {"limit": self.quota, "remaining": self.quota - self.points}
        left["reset"] = int(time.time() + 3600)
        return {f"x-ratelimit-{name}": value for name, value in left.items()}

    def _repository(self, _info, owner, name, **_):
        if owner == "rita":
            return {"nameWithOwner": "rita/app", "pullRequests": connection([])}
        if f"{owner}/{name}" != self.path:
            raise RefusalError("NOT_FOUND", "Could not resolve to a Repository")
        return {"nameWithOwner": self.name, "pullRequests": self._list, "pullRequest": self._one}

    def _one(self, _info, number):
        if number not in self.pulls:
            raise RefusalError("NOT_FOUND", "Could not resolve to a PullRequest")
        self._connections += 5
        return self._show(self.pulls[number])

    def _list(self, _info, **query):
        order = query.get("orderBy") or {"field": "CREATED_AT", "direction": "ASC"}
        found = [
            pull
            for pull in self.pulls.values()
            if pull.state.upper() in (query.get("states") or [pull.state.upper()])
            and query.get("headRefName") in (None, pull.branch)
        ]
        found.sort(key=lambda pull: getattr(pull, order["field"].lower()))
        found = found[:: -1 if order["direction"] == "DESC" else 1]
        first, after, last = map(query.get, ("first", "after", "last"))
        self._connections += 1 + 2 * (first or last)  # A summary has two of its own.
        return page(found, first, after, last, self._show)

    def _show(self, pull):
        verdict = {True: "APPROVED", False: "CHANGES_REQUESTED", None: None}[pull.approved]
        review = {"state": verdict, "submittedAt": iso(pull.reviewed_at), "author": actor("rita")}
        events = []
        if pull.closed_by:
            closing = {"createdAt": iso(pull.ended_at), "actor": actor(pull.closed_by)}
            events.append({"__typename": "ClosedEvent", **closing})
        if pull.deleted_at:
            events.append({"__typename": "HeadRefDeletedEvent", "createdAt": iso(pull.deleted_at)})
        mergeable = {True: "CONFLICTING", False: "MERGEABLE", None: "UNKNOWN"}[pull.conflict]
        return {
            "number": pull.number,
            "state": pull.state.upper(),
            "isDraft": pull.draft,
            "body": pull.body,
            "createdAt": iso(pull.created_at),
            "updatedAt": iso(pull.updated_at),
            "closedAt": iso(pull.ended_at),
            "headRefName": pull.branch,
            "headRefOid": pull.head,
            "baseRefName": pull.base,
            "isCrossRepository": pull.fork,
            "headRepository": {"nameWithOwner": "rita/app" if pull.fork else self.name},
            "author": actor(pull.author),
            "labels": connection([]),
            "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
            "mergeable": mergeable,
            "mergeStateStatus": {True: "DIRTY", False: "CLEAN", None: "UNKNOWN"}[pull.conflict],
            "reviewDecision": None,  # as where no review is required
            "isInMergeQueue": pull.queued,
            "autoMergeRequest": None,
            "commits": connection([{"commit": {"statusCheckRollup": self._rollup(pull)}}]),
            "latestOpinionatedReviews": connection([review] if verdict else []),
            "reviewRequests": connection([{"requestedReviewer": actor("rita")}] * pull.asked_again),
            "timelineItems": connection(events),
        }

    def _rollup(self, pull):
        runs = [
            {
                "__typename": "CheckRun",
                "databaseId": number,
                "name": name,
                "conclusion": None if state == "running" else STATES[state],
                "startedAt": iso(at),
                "completedAt": None if state == "running" else iso(at),
                "checkSuite": {"app": {"slug": "ci"}, "workflowRun": None},
            }
            for number, (name, state, at) in enumerate(pull.checks_of_head, 1)
        ]
        if self.hides_checks:
            refusal = RefusalError("FORBIDDEN", "Resource not accessible by personal access token")
            runs = [refusal] * len(runs)
        return {"state": STATES[pull.overall], "contexts": connection(runs)} if runs else None
