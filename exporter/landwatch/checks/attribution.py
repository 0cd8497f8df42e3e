"""Gives each finding the agent and the author of its work."""

from msgspec.structs import replace

from landwatch.checks.context import Context
from landwatch.model.agents import UNKNOWN, Attribution, Authorship, Marks, attribute
from landwatch.model.report import Finding
from landwatch.model.sources import Facts


class Attributor:
    """Attributes the findings of one scan."""

    def __init__(self, context: Context, facts: Facts) -> None:
        self.attributions: dict[str, Attribution] = {}
        """By piece of work. They are stored, since a worktree or a commit can disappear."""
        self._context = context
        self._authorship = facts.authorship
        git = facts.git
        self._tips = {each.path: each.detached for each in git.worktrees} | git.branches
        self._deleted = {each.subject: each.tip for each in git.deleted}
        self._declared = {
            place: agent
            for each in facts.declared.tasks
            if (agent := each.task.agent) and not each.task.superseded
            for place in (each.task.id, each.branch, None if each.task.shared else each.worktree)
            if place
        }

    def attributed(self, finding: Finding) -> Finding:
        """An agent that the finding already has, from its pull request, yields only to a task's."""
        if finding.about in ("job", "supervisor"):
            return finding
        work = finding.work
        tip = (None if finding.is_gone else self._tips.get(work)) or self._deleted.get(work)
        commits = self._authorship.get(tip.commit if tip else "", Authorship())
        places = (finding.subject, finding.branch, finding.worktree)
        declared = next((self._declared[each] for each in places if each in self._declared), None)
        if finding.agent not in (None, UNKNOWN) and not declared:
            found = Attribution(finding.agent or UNKNOWN, finding.agent_evidence)
        else:
            marks = Marks(
                declared=declared, commits=commits, worktree=finding.worktree, branch=finding.branch
            )
            found = attribute(marks, self._context.settings.agents)
        if found.agent == UNKNOWN:
            found = self._context.memory.attributions.get(work, found)
        if found.agent != UNKNOWN:
            self.attributions[work] = found
        author = next(iter(commits.authors), finding.author)
        return replace(finding, agent=found.agent, agent_evidence=found.evidence, author=author)
