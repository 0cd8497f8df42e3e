"""The config file: what it accepts, and the wording of what it refuses."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from landwatch.config.load import Flags, load_config
from landwatch.config.secrets import read_secret
from landwatch.model.errors import UsageError

EXAMPLE = """\
interval: 90s
limits: {unmerged_branch: 1h30m, dirty_checkout: off}
labels: {site: 1.10}
budgets: {attempts: 3}
ignore_branches: [gh-pages]
repos:
  - ~/code/*
  - path: apps/café
    name: app
    trunk: 1.10
    fetch: yes
    ignore_branches: release/*
    limits: {awaiting_merge: 1h}
    budgets: {cost: 2.50}
    branch_labels:
      pay/*: {team: payments}
    jobs:
      digest: {every: 24h, grace: 2h, lands: posts/*}
"""


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        file = tmp_path / "config.yml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(Flags(config_file=str(file), **flags))

    return load


def test_a_repository_inherits_the_top_level_and_scalars_stay_as_written(load, tmp_path):
    config = load(EXAMPLE)
    everything, app = config.repos
    assert config.interval == 90
    assert everything.path == str(Path.home() / "code/*")
    assert (app.path, app.trunk, app.fetch) == (str(tmp_path / "apps/café"), "1.10", True)
    assert (app.limits["unmerged_branch"], app.limits["awaiting_merge"]) == (5400, 3600)
    assert "dirty_checkout" not in app.checks
    assert app.ignore_branches == ("gh-pages", "release/*")
    assert (app.budgets.attempts, app.budgets.cost) == (3, 2.5)
    assert app.labels_for("pay/refund") == {"site": "1.10", "team": "payments"}
    assert app.jobs["digest"].lands == ("posts/*",)


@pytest.mark.parametrize(
    "saved",
    [
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("\n", " \t\n"),
        EXAMPLE.replace("interval: 90s", "Interval: 90S")
        .replace("off", "OFF")
        .replace("yes", "True"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "trailing blanks", "letter case"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(EXAMPLE)


def test_anchors_and_merge_keys(load):
    config = load("repos:\n- &a {path: /a, trunk: dev}\n- {<<: *a, path: /b}")
    assert [(repo.path, repo.trunk) for repo in config.repos] == [("/a", "dev"), ("/b", "dev")]


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "repos:\nlimits:\n"])
def test_an_empty_file_is_the_defaults(load, content):
    assert load(content).repos == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("intervl: 1m", ":1: unknown key 'intervl'; did you mean 'interval'?"),
        (
            "limits: {unmerged: 1h}",
            "limits: unknown key 'unmerged'; did you mean 'unmerged_branch'?",
        ),
        ("repos:\n- path: /a\n  zzz: 1", ":3: repos[0]: unknown key 'zzz'; use one of: path, url"),
        ("interval: 60", "interval: '60' is not a duration; write a number and a unit"),
        ("interval: 0s", "interval: '0s' is too short"),
        ("limits: {old_stash: -1h}", "limits.old_stash: '-1h' is not a duration"),
        ("interval: 1m\nINTERVAL: 2m", ":2: duplicate key 'interval'; keep only one"),
        ("repos: [/a, /a/]", "repos[1]: duplicate path '/a'"),
        ("repos: [{path: /a, name: x}, {path: /b, name: x}]", "repos[1]: duplicate name 'x'"),
        ("repos: [{name: x}]", "repos[0]: needs either `path` or `url`"),
        ("repos: [{path: /a/*, name: x}]", "a glob cannot have a `name`"),
        ("repos: [{path: /a, jobs: {x: {grace: 1h}}}]", "repos[0].jobs.x: needs `every`"),
        ("fetch: maybe", "fetch: 'maybe' is neither true nor false"),
        ("trunk:", "trunk: has no value"),
        ("trunk: [a]", "trunk: write a single value here"),
        ("interval:1m", "write `key: value` pairs here, with a space after each colon"),
        ("labels: {severity: x}", "labels.severity: the label 'severity' is taken"),
        ("labels: {my-team: x}", "is not a label name"),
        ("pile_up: 0", "pile_up: '0' is not a count"),
        ("repos:\n\t- /a", ":2: is not valid YAML"),
        ("limits:\n  old_stash: 1h\n\tlost_work: 1h", "indent with spaces, not tabs"),
        ("```yaml\ninterval: 1m\n```", "remove the ``` lines"),
        ("interval:\xa01m\nfetch: yes", "has a no-break space"),
        ("ignore_branches: [*.tmp]", "quote a value that starts with *"),
        ("ignore_paths: [" + "a," * 400_000 + "]", ": has over 200,000 values, the most"),
        ("ignore_paths: [&a " + "x" * 500_000 + ", *a" * 50_000 + "]", "aliases expand"),
        ("ignore_branches: [*-wip]", "quote a value that starts with *"),
        ("repos: &a [{<<: *a}]", "an alias contains itself"),
        ("a: " + "[" * 500_000, "nested too deeply"),
        (b"trunk: caf\xe9", "save it as UTF-8"),
        ("#" * (2 << 20), "is over 1 MiB"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_error_names_the_file_the_key_and_the_fix(load, tmp_path, content, message):
    with pytest.raises(UsageError) as error:
        load(content)
    assert str(error.value).startswith(str(tmp_path / "config.yml"))
    assert message in str(error.value)


def test_an_alias_bomb_is_refused(load):
    levels = "".join(
        f"  l{n + 1}: &l{n + 1} {{<<: [{', '.join([f'*l{n}'] * 9)}]}}\n" for n in range(12)
    )
    with pytest.raises(UsageError, match="aliases expand to more than"):
        load("branch_labels:\n  l0: &l0 {team: a}\n" + levels)


def test_no_error_quotes_a_password(load):
    for content in (
        "repos:\n- url: 'https://a:hunter2@host/x\n",
        "repos: [&a {url: 'https://a:hunter2@host/x'}, *a]",
    ):
        with pytest.raises(UsageError) as error:
            load(content)
        assert "hunter2" not in str(error.value)


def test_flags_beat_variables_which_beat_the_file(load, monkeypatch):
    monkeypatch.setenv("LANDWATCH_TRUNK", "from-variable")
    monkeypatch.setenv("LANDWATCH_INTERVAL", "5s")
    config = load(EXAMPLE, interval="7s", limits=("awaiting_merge=off",))
    assert (config.interval, config.repos[1].trunk) == (7, "from-variable")
    assert config.repos[1].limits["awaiting_merge"] is None
    monkeypatch.setenv("LANDWATCH_FETCH", "perhaps")
    with pytest.raises(UsageError, match="LANDWATCH_FETCH: 'perhaps'"):
        load(EXAMPLE)


def test_the_default_file_is_in_the_xdg_folder_and_a_named_one_must_exist(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert load_config(Flags()).file is None
    (tmp_path / "landwatch").mkdir()
    (tmp_path / "landwatch/config.yml").write_text("interval: 5s")
    assert load_config(Flags()).interval == 5
    with pytest.raises(UsageError, match=r"nope\.yml: cannot read the config file"):
        load_config(Flags(config_file="nope.yml"))


def test_a_secret_file_may_have_a_bom_and_a_line_ending(tmp_path, monkeypatch):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfhunter2\r\n")
    monkeypatch.setenv("LANDWATCH_KEY_FILE", str(tmp_path / "key"))
    assert read_secret("LANDWATCH_KEY") == "hunter2"
    (tmp_path / "key").write_text("\n")
    with pytest.raises(UsageError, match="must hold the secret on one line"):
        read_secret("LANDWATCH_KEY")
    monkeypatch.setenv("LANDWATCH_KEY_FILE", "https://example.org/hunter2")
    with pytest.raises(UsageError, match="LANDWATCH_KEY_FILE: cannot read the file it names: No"):
        read_secret("LANDWATCH_KEY")


@given(
    st.integers(0, len(EXAMPLE)), st.integers(0, 8), st.text(":-[]{}*&!~'\"\\ \n\tx0é", max_size=4)
)
def test_any_slip_of_the_keyboard_loads_or_is_refused_clearly(tmp_path_factory, at, cut, typed):
    file = tmp_path_factory.getbasetemp() / "slip.yml"
    file.write_text(EXAMPLE[:at] + typed + EXAMPLE[at + cut :])
    try:
        outcome = str(load_config(Flags(config_file=str(file))).file)
    except UsageError as error:
        outcome = str(error)
    assert outcome.startswith(str(file))
