"""Decides which branches and pull requests are followed, and which belong together."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from landwatch.config.forges import Project
from landwatch.config.settings import RepoSettings
from landwatch.forges.poll import Interest
from landwatch.git.branches.releases import Prove
from landwatch.git.snapshot import Snapshot
from landwatch.model.agents import Attribution, Authorship, Marks, attribute, is_coding_agent
from landwatch.model.forges import Summary
from landwatch.model.memory import Memory

_MERGE_QUEUE = "gh-readonly-queue/"
"""GitHub makes and drops these branches while it tests queued pull requests."""


class Following:
    """One scan's followed branches, each under its subject: its name in the clone, if it has one.

    It does not change once it is made, so a poll may ask it from another thread.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        settings: RepoSettings,
        memory: Memory,
        projects: Mapping[str, Project],
        authorship: Callable[[Collection[str]], dict[str, Authorship]],
        prove: Prove,
    ) -> None:
        self._snapshot = snapshot
        self._settings = settings
        self._projects = projects
        self._own_remote = snapshot.remote.name if snapshot.remote else ""
        self.in_clone = self._in_clone(memory)
        """The commits that each subject has, or had, in the clone."""
        pushed = self._pushed()
        self._subjects = self._renamed_by_push(pushed, memory)
        self.names = {subject: name for name, subject in self._subjects.items()}
        """On the forge, where that differs from the subject."""

        own = {name: tip for (remote, name), tip in pushed.items() if remote == self._own_remote}
        self._authorship = authorship(own.values())
        subjects = {*self.in_clone, *memory.forge_branches}
        subjects.update(
            self._subjects.get(name, name)
            for name, tip in own.items()
            if settings.pull_requests == "all" or is_coding_agent(self.attribute(name, tip).agent)
        )
        self.on_forge: dict[str, str] = {}
        """The tip of each subject that is a branch there."""
        for (_, name), tip in pushed.items():
            if (subject := self._subjects.get(name, name)) in subjects:
                self.on_forge.setdefault(subject, tip)

        commits = {subject: {*self.in_clone.get(subject, ())} for subject in subjects}
        for subject, tip in self.on_forge.items():
            commits[subject].add(tip)
        landings = prove({commit for each in commits.values() for commit in each})
        self.unlanded = {
            subject
            for subject, each in commits.items()
            if self.is_work(subject)
            and (subject in memory.forge_branches or any(landings[c].pending for c in each))
        }
        """The subjects of which git alone cannot say that they have landed."""

    def is_landing_branch(self, name: str) -> bool:
        return name == self._snapshot.trunk or self._settings.is_release_branch(name)

    def is_work(self, subject: str) -> bool:
        is_own = subject == self._snapshot.trunk or subject.startswith(_MERGE_QUEUE)
        return not is_own and self._settings.watches_branch(subject)

    def subject_of(self, summary: Summary) -> str:
        """A branch in someone else's fork is `owner:branch`, which no branch can be called."""
        ours = {project.path.lower() for project in self._projects.values()}
        if summary.fork is None or summary.fork.lower() in ours:
            return self._subjects.get(summary.branch, summary.branch)
        if summary.head in self.in_clone.get(summary.branch, ()):
            return summary.branch
        return f"{summary.fork.rpartition('/')[0] or summary.login}:{summary.branch}"

    def follows(self, remote: str, summary: Summary) -> bool:
        subject = self.subject_of(summary)
        if subject in self.unlanded:
            return True
        # Strangers' agents open pull requests in the project that this one was forked from.
        if remote != self._own_remote or not self.is_work(subject):
            return False
        agent = self.attribute(summary.branch, summary.head, summary).agent
        return self._settings.pull_requests == "all" or is_coding_agent(agent)

    def attribute(
        self,
        branch: str,
        tip: str,
        summary: Summary | None = None,
        commits: Authorship | None = None,
    ) -> Attribution:
        marks = Marks(
            login=summary.login if summary else None,
            body=summary.body if summary else "",
            labels=summary.labels if summary else (),
            commits=commits or self._authorship.get(tip, Authorship()),
            branch=branch,
        )
        return attribute(marks, self._settings.agents)

    def name_on_forge(self, subject: str) -> str:
        return self.names.get(subject, subject).rpartition(":")[2]

    def interest(self, remote: str) -> Interest:
        return Interest(
            remote=remote,
            url=self._projects[remote].url,
            trunk=self._snapshot.trunk,
            branches={self.name_on_forge(each): each in self.on_forge for each in self.unlanded},
            follows=lambda summary: self.follows(remote, summary),
            is_landing_branch=self.is_landing_branch,
            agents=self._settings.agents,
        )

    def _in_clone(self, memory: Memory) -> dict[str, set[str]]:
        commits = defaultdict(set)
        for name, tip in self._snapshot.branches.items():
            commits[name].add(tip)
        for followed in memory.followed.values():
            if followed.is_branch:
                commits[followed.subject].add(followed.commit)
        for task in memory.tasks.values():
            if task.branch and task.commit and not task.settled:
                commits[task.branch].add(task.commit)
        return {name: each for name, each in commits.items() if self.is_work(name)}

    def _pushed(self) -> dict[tuple[str, str], str]:
        """By remote and name, trunk's remote first."""
        return {
            (remote, name): tip
            for remote in sorted(self._projects, key=lambda each: each != self._own_remote)
            for ref, tip in self._snapshot.pushed.items()
            if (name := ref.removeprefix(f"{remote}/")) != ref and self.is_work(name)
        }

    def _renamed_by_push(
        self, pushed: dict[tuple[str, str], str], memory: Memory
    ) -> dict[str, str]:
        """The subjects of branches that were pushed under another name, by that name."""
        branches, names = self._snapshot.branches, {name for _, name in pushed}
        unpushed = {
            tip: name
            for name, tip in branches.items()
            if name not in names and name in self.in_clone and tip not in self._snapshot.trunk_tips
        }
        found = {name: unpushed[tip] for (_, name), tip in pushed.items() if tip in unpushed}
        found |= {
            each.name_on_forge: subject
            for subject, each in memory.forge_branches.items()
            if subject not in names and subject.rpartition(":")[2] != each.name_on_forge
        }
        return {name: subject for name, subject in found.items() if name not in branches}
