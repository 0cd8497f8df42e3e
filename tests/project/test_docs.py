"""The manual agrees with the code. Rules, metrics and the dashboard have tests of this kind too."""

import json
import re
import shlex
from importlib import import_module

import click
import pytest
import yaml

from landwatch.cli.main import COMMANDS
from landwatch.config import file as config_file
from landwatch.config.load import Flags, load_config
from landwatch.model import caps
from landwatch.model.catalog import CHECKS
from landwatch.model.times import format_duration
from support.commands import PROJECT, scan_json

PAGES = sorted([*PROJECT.glob("README*.md"), *PROJECT.glob("docs/**/*.md")])


def page(name):
    return (PROJECT / name).read_text()


def rows(text):
    """Table rows that start with a name in backquotes, by that name."""
    found = re.findall(r"^\| `([^`]+)` \|(.*)\|$", text, re.MULTILINE)
    return {name: [cell.strip() for cell in rest.split("|")] for name, rest in found}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_every_check_is_documented_with_its_limit_and_severity():
    documented = rows(page("docs/checks.md"))
    assert documented.keys() == {*CHECKS, *caps.CAPS}
    for name, check in CHECKS.items():
        limit = "`every` + `grace`" if name == "overdue_job" else format_duration(check.limit)
        assert documented[name][-2:] == [limit, check.severity]
        assert f"`{name}`" in page("README.md")


def test_the_documented_caps_are_the_real_ones():
    documented = rows(page("docs/checks.md"))
    assert [documented[cap][0].split()[0] for cap in caps.CAPS] == [
        f"{caps.MAX_FINDINGS:,}",
        f"{caps.MAX_CHANGED_FILES:,}",
        f"{caps.MAX_MEASURED_FILES:,}",
        str(caps.MAX_COMPARED_BYTES >> 20),
    ]


def test_every_config_key_and_command_is_documented_and_no_other():
    keys = {name for name in rows(page("docs/configuration.md")) if not name.startswith("-")}
    assert keys == {*config_file.TOP_KEYS, *config_file.REPO_KEYS}
    listed = {name.split()[1] for name in rows(page("docs/commands.md")) if "landwatch" in name}
    assert listed == set(COMMANDS)


def test_every_config_example_loads(tmp_path):
    examples = [
        block
        for each in PAGES
        for block in blocks(each.read_text(), "yaml")
        if not yaml.safe_load(block).keys() & {"services", "webhook_configs", "groups", "route"}
    ]
    assert len(examples) >= 4
    for example in examples:
        (tmp_path / "config.yml").write_text(example)
        config = load_config(Flags(config_file=str(tmp_path / "config.yml")))
        assert config.repos or config.firstmate


def test_the_json_example_has_the_keys_that_scan_prints(repo):
    repo.branch("work")
    (example,) = json.loads(blocks(page("docs/commands.md"), "json")[0])["repos"]
    real = scan_json(repo)
    assert example.keys() == real.keys()
    assert example["findings"][0].keys() == real["findings"][0].keys()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_commands_use_real_flags(path):
    text = path.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:|/)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    for block in blocks(text, "sh"):
        for line in re.findall(r"^landwatch (.*)", block.replace("\\\n", " "), re.MULTILINE):
            assert_flags_exist(shlex.split(re.split(r" (?:--|\||&&|>) ", line)[0], comments=True))


def assert_flags_exist(words):
    command = import_module(f"landwatch.cli.{words[0]}").command
    if isinstance(command, click.Group) and words[1:] and words[1] in command.commands:
        command = command.commands[words[1]]
    known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    assert {word.partition("=")[0] for word in words if word.startswith("-")} <= known, words


def test_the_readme_links_every_page_and_every_command_has_an_example():
    for each in PROJECT.glob("docs/*.md"):
        assert f"(docs/{each.name})" in page("README.md")
    for name in COMMANDS:
        command = import_module(f"landwatch.cli.{name}").command
        assert f"landwatch {name}" in f"{command.epilog} {command.help}", name
