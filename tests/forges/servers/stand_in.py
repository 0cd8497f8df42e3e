"""What the stand-ins for GitHub and GitLab share: real git, pull requests in memory, and HTTP.

Each runs a query against a schema, so a wrong request or a wrong reply fails the test.
"""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import graphql

from support.repos import Repo


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    head: str
    draft: bool = False
    body: str = ""
    author: str = "maria"
    fork: bool = False
    state: str = "open"
    created_at: float = field(default_factory=time.time)
    updated_at: float = field(default_factory=time.time)
    ended_at: float | None = None
    merge_commit: str | None = None
    squashed: bool = False
    closed_by: str | None = None
    deleted_at: float | None = None
    checks: list = field(default_factory=list)
    """Each as (head, name, state, time), the oldest first."""
    approved: bool | None = None
    reviewed_at: float | None = None
    asked_again: bool = False
    queued: bool = False
    conflict: bool | None = False
    is_being_checked: bool = False

    @property
    def checks_of_head(self):
        return [each[1:] for each in self.checks if each[0] == self.head]

    @property
    def overall(self):
        latest = {name: state for name, state, _ in self.checks_of_head}.values()
        return next((each for each in ("failed", "running", "passed") if each in latest), None)


def iso(timestamp):
    return timestamp and datetime.fromtimestamp(int(timestamp), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def page(items, first=None, after=None, last=None, show=lambda item: item):
    """A GraphQL connection. Only what is on the page is shown."""
    assert 1 <= (first or last) <= 100
    start = max(len(items) - last, 0) if last else int(after or 0)
    end = start + (first or last)
    return {
        "nodes": [show(item) for item in items[start:end]],
        "totalCount": len(items),
        "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)},
    }


def connection(items):
    return lambda _info, first=None, last=None, **_: page(items, first, last=last)


class StandIn:
    """One project. It has the methods of `GiteaProject`."""

    token = "stand-in-token-7f3a"
    path = "team/app"

    def __init__(self, repo):
        self.pulls = {}
        self.requests = []
        self.mistakes = []
        self.interfere = lambda request: None
        """May return the status, headers and body with which to answer in place of the forge."""
        self.quota = None
        self.name = self.path
        self.deletions = {}
        self._clone = repo
        self._repos = {False: Repo.create(repo.path.parent / "forge", age=0)}
        self._repos[False].git("switch", "-q", "--detach")
        self._repos[False].git("branch", "-qD", "main")
        self._conflicts = {}

    @classmethod
    @contextmanager
    def running(cls, repo):
        forge = cls(repo)
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.forge = forge
        forge.url = f"http://127.0.0.1:{server.server_port}"
        forge.remote = forge._reach(forge.path, forge.repo)
        repo.git("remote", "add", "origin", forge.remote)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield forge
        finally:
            server.shutdown()
            server.server_close()
        assert forge.mistakes == []

    @property
    def repo(self):
        return self._repos[False]

    def open(self, branch, base="main", draft=False, body=""):
        owner, _, branch = branch.rpartition(":")
        number = len(self.pulls) + 1
        self.pulls[number] = Pull(number, branch, base, "", draft, body, fork=bool(owner))
        self.sync()
        return number

    def fork(self):
        self._repos[True] = fork = Repo(self.repo.path.parent / "fork.git")
        self.repo.git("clone", "-q", "--bare", ".", str(fork))
        return self._reach("rita/app", fork)

    def check(self, number, name, state):
        self.sync()
        self.pulls[number].checks.append((self.pulls[number].head, name, state, time.time()))

    def review(self, number, approve):
        self._change(number, approved=approve, reviewed_at=time.time(), asked_again=False)

    def ask_again(self, number):
        self._change(number, asked_again=True)

    def wait_for_push(self, number, commit):
        self.sync()

    def rebase(self, number):
        pull = self.pulls[number]
        self.repo.git("rebase", "-q", pull.base, pull.branch)
        self.repo.git("switch", "-q", "--detach")

    def merge(self, number, style="squash", delete=False):
        self.sync()
        pull, git = self.pulls[number], self.repo.git
        tree = git("merge-tree", "--write-tree", pull.base, pull.head)
        parents = ["-p", pull.base, *(["-p", pull.head] * (style == "merge"))]
        commit = git("commit-tree", tree, *parents, "-m", f"Merge #{number}")
        git("update-ref", f"refs/heads/{pull.base}", commit)
        self._end(number, "merged", merge_commit=commit, squashed=style == "squash")
        if delete:
            self.delete_branch(pull.branch)

    def close(self, number, by="rita"):
        self.sync()
        self._end(number, "closed", closed_by=by)

    def delete_branch(self, name, closes=None):
        self.repo.git("branch", "-qD", name)
        self.deletions[name] = time.time()
        for pull in (each for each in self.pulls.values() if each.branch == name):
            pull.deleted_at = time.time()
            if pull.state == "open":
                self._end(pull.number, "closed", closed_by="maria")

    def branches(self, fork=False):
        listing = self._repos[fork].git(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)"
        )
        return dict(line.split(" ") for line in listing.splitlines())

    def sync(self):
        """Do what a forge does after a push."""
        tips = {fork: self.branches(fork) for fork in self._repos}
        for pull in (each for each in self.pulls.values() if each.state == "open"):
            if (head := tips[pull.fork].get(pull.branch, pull.head)) != pull.head:
                self._change(pull.number, head=head)
                source = str(self._repos[pull.fork])
                self.repo.git("fetch", "-q", source, f"+{head}:refs/pull/{pull.number}/head")
            pair = (tips[False].get(pull.base, pull.head), pull.head)
            if pair not in self._conflicts:
                merged = self.repo.git("merge-tree", "--write-tree", *pair, check=False)
                self._conflicts[pair] = "CONFLICT" in merged
            pull.conflict = None if pull.is_being_checked else self._conflicts[pair]

    def answer(self, request):
        """The status, headers and body."""
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return 401, {}, {"message": "Bad credentials"}
        if request.command == "GET":
            return self.rest(request.path)
        assert request.path == "/api/graphql"
        self.sync()
        document = _checked(self.schema(), request.body["query"])
        result = graphql.execute_sync(
            self.schema(), document, self.root(), variable_values=request.body["variables"]
        )
        errors = [self.refusal(error) for error in result.errors or ()]
        return (
            200,
            self.rate_limit(),
            {"data": result.data} | ({"errors": errors} if errors else {}),
        )

    def refusal(self, error):
        raise error

    def _reach(self, path, repo):
        """Git goes straight to the folder, while the remote has the forge's URL."""
        url = f"{self.url}/{path}.git"
        self._clone.git("config", f"url.{repo}.insteadOf", url)
        return url

    def _change(self, number, **fields):
        vars(self.pulls[number]).update(fields, updated_at=time.time())

    def _end(self, number, state, **fields):
        self._change(number, state=state, ended_at=time.time(), **fields)


@cache
def _checked(schema, query):
    document = graphql.parse(query)
    assert graphql.validate(schema, document) == []
    assert not any(
        getattr(d, "operation", None) == graphql.OperationType.MUTATION
        for d in document.definitions
    )
    return document


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        forge = self.server.forge
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        forge.requests.append(self)
        try:
            status, headers, body = forge.interfere(self) or forge.answer(self)
        except Exception as error:
            forge.mistakes.append(error)
            status, headers, body = 500, {}, {}
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):  # It may have given up waiting.
            self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
