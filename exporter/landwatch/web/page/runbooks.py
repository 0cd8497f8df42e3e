"""The runbooks as pages, with a finding's own values in place of REPO, BRANCH and the rest."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from msgspec import Struct
from werkzeug import Response

from landwatch.config.commands import CommandOptions
from landwatch.model.catalog import CHECKS
from landwatch.model.report import Finding, RepoReport, Report
from landwatch.model.text import printable, shell_word
from landwatch.system.shipped import shipped
from landwatch.web.page.query import Query
from landwatch.web.page.render import command_html, render_page

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_CAPITALS = re.compile(r"(?<![\w$])[A-Z][A-Z_]+\b")
# A value is quoted as a word of its own, so it must not land inside other quotes.
_QUOTED_OR_CAPITALS = re.compile(rf"""'[^']*'|"[^"]*"|{_CAPITALS.pattern}""")
_COMMIT = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_CHECK_OF_ALERT = {check.alert: check for check in CHECKS.values()}


class Values(Struct, frozen=True):
    """What to write for a runbook's placeholders."""

    by_name: Mapping[str, str] = {}
    options: CommandOptions = CommandOptions()
    repo_name: str = ""
    """What landwatch's own commands call the repository, where git's need its path."""
    is_outdated: bool = False
    """The finding that was asked for is no longer reported."""

    def in_command(self, line: str) -> str:
        names = dict(self.by_name)
        if self.repo_name and line.startswith("landwatch "):
            names["REPO"] = self.repo_name

        def word(match: re.Match[str]) -> str:
            value = names.get(match[0])
            after_options = line[: match.start()].endswith(" -- ")
            # Before `--`, a name that starts with a dash would be taken for an option.
            if not value or (value.startswith("-") and not after_options):
                return match[0]
            return shell_word(value)

        return self.options.add_to(_QUOTED_OR_CAPITALS.sub(word, line))

    def in_prose(self, text: str) -> str:
        """Returns HTML."""

        def code(match: re.Match[str]) -> str:
            value = self.by_name.get(match[0])
            return f"<code>{escape(printable(value))}</code>" if value else match[0]

        return _CAPITALS.sub(code, str(escape(text)))


def find_runbook(name: str) -> Path | None:
    return _files().get(name.removesuffix(".md").lower())


def values_for(
    alert: str, report: Report, options: CommandOptions, repo_name: str, subject: str
) -> Values:
    """Only what the report holds is filled in, so that no link can put words into a command."""
    names = {"PID": str(os.getpid())}
    repo = next((repo for repo in report.repos if repo.name == repo_name), None)
    if not repo:
        return Values(names, options, is_outdated=bool(subject))
    if os.path.isabs(repo.path):
        names["REPO"] = repo.path
    names["TRUNK"] = repo.trunk or ""
    finding = _finding_of(alert, repo, subject)
    if finding:
        names |= _names_of(finding)
    return Values(names, options, repo.name, is_outdated=bool(subject and not finding))


def runbook_page(file: Path, query: Query, values: Values) -> Response:
    tokens = _MARKDOWN.parse(file.read_text("utf-8"))[3:]  # The template writes the title.
    for token in tokens:
        _fill(token, values)
    return render_page(
        "runbook.html",
        query,
        root="../",
        alert=file.stem,
        values=values,
        text=Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})),
    )


def runbook_index(query: Query) -> Response:
    alerts = sorted(file.stem for file in _files().values())
    return render_page(
        "runbooks.html",
        query,
        root="../",
        about_work=[_CHECK_OF_ALERT[alert] for alert in alerts if alert in _CHECK_OF_ALERT],
        others=[alert for alert in alerts if alert not in _CHECK_OF_ALERT],
    )


def _finding_of(alert: str, repo: RepoReport, subject: str) -> Finding | None:
    found = (f for f in repo.findings if f.subject == subject and CHECKS[f.check].alert == alert)
    return next(found, None)


def _names_of(finding: Finding) -> dict[str, str]:
    commit = _COMMIT.search(f"{finding.subject} {finding.detail} {finding.command}")
    subject, worktree = finding.subject, finding.worktree or ""
    return {
        "SUBJECT": subject,
        "BRANCH": finding.branch
        or (subject if finding.about == "commits" and not worktree else ""),
        "WORKTREE": worktree,
        "CHECKOUT": worktree,
        "COMMIT": commit[0] if commit else "",
        "TASK": subject if finding.about == "task" else "",
        "JOB": subject if finding.about == "job" else "",
        "SUPERVISOR_HOME": subject if finding.about == "supervisor" else "",
    }


def _fill(token: Token, values: Values) -> None:
    if token.type == "fence" and token.info == "sh":
        lines = token.content.replace("\\\n", "").splitlines()
        commands = (command_html(values.in_command(line)) for line in lines if line.strip())
        token.type, token.content = "html_block", "".join(commands)
    elif token.type == "code_inline":
        token.content = values.in_command(token.content)
    elif token.type == "text":
        token.type, token.content = "html_inline", values.in_prose(token.content)
    for child in token.children or ():
        _fill(child, values)


@cache
def _files() -> dict[str, Path]:
    return {file.stem.lower(): file for file in shipped("docs/runbooks").glob("*.md")}
