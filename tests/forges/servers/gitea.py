"""A real Gitea on loopback, whose pages hold five items."""

import getpass
import itertools
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx

from support.commands import eventually, free_port

SETTINGS = """
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 5
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""
PEOPLE = ("maria", "rita", "stale-bot")
"""The owner, who also opens the pull requests; a reviewer; and a bot."""


class GiteaServer:
    def __init__(self, url, token):
        self.url = url
        self.admin_token = token
        self.http = httpx.Client(
            base_url=f"{url}/api/v1", headers={"Authorization": f"token {token}"}, timeout=90
        )
        self._numbers = itertools.count(1)

    @classmethod
    @contextmanager
    def running(cls, folder):
        assert shutil.which("gitea"), "gitea is not on PATH; `make test` installs it"
        port = free_port()
        (folder / "app.ini").write_text(SETTINGS.format(user=getpass.getuser(), port=port))
        gitea = ["gitea", "--work-path", folder, "--config", folder / "app.ini"]
        owner = ["--username=maria", "--password=not-a-secret", "--email=maria@example.org"]
        create = ["admin", "user", "create", *owner, "--admin", "--access-token"]
        for command in (["migrate"], create):
            said = subprocess.run([*gitea, *command], check=True, capture_output=True, text=True)
        token = next(line for line in said.stdout.splitlines() if "token" in line).split()[-1]
        with (folder / "log.txt").open("w") as log:
            process = subprocess.Popen([*gitea, "web"], stdout=log, stderr=log)
        try:
            server = cls(f"http://127.0.0.1:{port}", token)
            eventually(server._answers)
            server._add_people()
            yield server
        finally:
            process.kill()
            process.wait()

    def call(self, method, path, by="maria", **body):
        answer = self.http.request(method, path, json=body or None, headers={"Sudo": by})
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def new_token(self, scope):
        body = {"name": f"token-{next(self._numbers)}", "scopes": [scope]}
        answer = self.http.post("/users/maria/tokens", json=body, auth=("maria", "not-a-secret"))
        return answer.json()["sha1"]

    def create_project(self, repo):
        name = f"app{next(self._numbers)}"
        self.call("POST", "/user/repos", name=name, private=True, default_branch="main")
        for person in PEOPLE[1:]:
            self.call("PUT", f"/repos/maria/{name}/collaborators/{person}", permission="write")
        project = GiteaProject(self, f"maria/{name}")
        repo.git("remote", "add", "origin", project.remote)
        return project

    def _answers(self):
        with suppress(httpx.TransportError):
            return self.http.get("/version").is_success

    def _add_people(self):
        for name in PEOPLE[1:]:
            details = {"email": f"{name}@example.org", "password": "not-a-secret"}
            self.call("POST", "/admin/users", username=name, must_change_password=False, **details)
        self.token = self.new_token("read:repository")


class GiteaProject:
    """Does to a project what its people would. The stand-ins have the same methods."""

    kind = "gitea"

    def __init__(self, server, path):
        self.server = server
        self.path = path
        self.url = server.url
        self.token = server.token
        self.remote = f"{server.url}/{path}.git".replace("//", f"//maria:{server.admin_token}@")

    def call(self, method, path, **body):
        return self.server.call(method, f"/repos/{self.path}{path}", **body)

    def open(self, branch, base="main", draft=False, body=""):
        title = "WIP: " * draft + "A change"
        eventually(lambda: self._get(f"/branches/{base}").is_success)
        return self.call("POST", "/pulls", head=branch, base=base, title=title, body=body)["number"]

    def fork(self):
        """The URL to push to. Its branches are `rita:NAME`."""
        self.call("POST", "/forks", by="rita", name=self.path.split("/")[1])
        return self.remote.replace("/maria/", "/rita/")

    def check(self, number, name, state):
        head = self.call("GET", f"/pulls/{number}")["head"]["sha"]
        state = {"passed": "success", "failed": "failure", "running": "pending"}[state]
        self.call("POST", f"/statuses/{head}", context=name, state=state)

    def review(self, number, approve):
        event = "APPROVED" if approve else "REQUEST_CHANGES"
        self.call("POST", f"/pulls/{number}/reviews", by="rita", event=event, body="A review")

    def ask_again(self, number):
        self.call("POST", f"/pulls/{number}/requested_reviewers", reviewers=["rita"])

    def wait_for_push(self, number, commit):
        path = f"/git/refs/pull/{number}/head"
        eventually(lambda: self.call("GET", path)[0]["object"]["sha"] == commit)

    def rebase(self, number):
        self.call("POST", f"/pulls/{number}/update?style=rebase")
        head = self.call("GET", f"/pulls/{number}")["head"]["label"]
        self.wait_for_push(number, self.call("GET", f"/branches/{head}")["commit"]["id"])

    def merge(self, number, style="squash", delete=False):
        body = {"Do": style, "delete_branch_after_merge": delete}
        path = f"/repos/{self.path}/pulls/{number}/merge"
        eventually(lambda: self.server.http.post(path, json=body).is_success, what="the merge")

    def close(self, number, by="rita"):
        self.call("PATCH", f"/pulls/{number}", by=by, state="closed")

    def delete_branch(self, name, closes=None):
        self.call("DELETE", f"/branches/{name}")
        if closes:
            eventually(lambda: self.call("GET", f"/pulls/{closes}")["state"] == "closed")

    def _get(self, path):
        return self.server.http.get(f"/repos/{self.path}{path}")
