"""The status page in a browser: refreshing, signing in, copying and filtering."""

from selenium.webdriver import ActionChains, Keys

from landwatch.config.commands import CommandOptions
from landwatch.model.report import FetchStatus
from support.browser import OTHER_HOST
from support.commands import free_port
from support.web import Scanner, finding, hosting, scanned

NAMES = "#late .name"


def press_enter(browser):
    ActionChains(browser.driver).send_keys(Keys.ENTER).perform()


def test_a_focused_copy_button_keeps_its_command_or_loses_the_focus(browser):
    def show(*subjects, command="git push mine"):
        findings = (
            finding(name, 9000 - place, command=command if name == "mine" else f"rm {name}")
            for place, name in enumerate(subjects)
        )
        scanner.show(scanned(*findings))
        browser.refresh()
        assert browser.texts(NAMES) == list(subjects)

    def focus():
        browser.run("arguments[0].focus()", browser.find("#late .command button"))

    def focused_command():
        return browser.run("return document.activeElement.closest('.command')?.innerText ?? ''")

    scanner = Scanner(scanned())
    with hosting(scanner) as url:
        browser.open(url)
        show("mine", "b")
        browser.find("#late summary").click()
        focus()
        for order in (["a", "mine", "b"], ["b", "a", "mine"], ["mine", "a"], ["b", "mine"]):
            show(*order)
            assert focused_command().startswith("git push mine")
        assert browser.each("#late details", "e.open") == [False, True]
        press_enter(browser)
        browser.expect(":focus", ["Copied"])
        assert browser.clipboard() == "git push mine"

        for subjects, command in ((["mine"], "git push --force mine"), (["other"], "")):
            show("mine")
            focus()
            show(*subjects, command=command)
            assert focused_command() == ""


def test_copy_works_over_plain_http_where_there_is_no_clipboard_api(browser):
    with hosting(Scanner(scanned(finding("over-http"))), hosts=None) as url:
        browser.open(url.replace("127.0.0.1", OTHER_HOST))
        assert browser.run("return [isSecureContext, !!navigator.clipboard]") == [False, False]
        browser.find("#late button").click()

        browser.expect("#late button", ["Copied"])
        assert browser.clipboard() == "landwatch explain over-http"


def test_it_tells_a_new_token_from_a_server_that_is_gone_and_keeps_the_reader_s_place(browser):
    scanner, port = Scanner(scanned()), free_port()
    with hosting(scanner, port, token="old") as url:
        browser.sign_in("old", f"location.assign('{url}/?q=login')")
    browser.find("#scans summary").click()

    browser.refresh()
    assert browser.texts("#offline strong, h1, #sign-in") == ["landwatch is not answering."]
    assert browser.driver.title == "Not answering · landwatch"

    scanner.show(scanned(finding("agent/login")))
    with hosting(scanner, port, token="old"):
        browser.refresh()
    assert browser.texts("#offline, h1") == ["1 finding is late"]
    assert browser.texts(".checks .warning") == ["unmerged_branch 1 late"]

    with hosting(scanner, port, token="new"):
        browser.refresh()
        assert browser.texts("#offline strong, h1") == ["The token has changed. Sign in again."]
        assert browser.texts("#sign-in") == ["Sign in"]
        browser.sign_in("new", "document.getElementById('sign-in').click()")
        browser.refresh()
        assert browser.texts("#offline, #filtered b") == ["login"]
        browser.follow("Runbook")

        assert "agent/login" in browser.texts(".command code")[0]


def test_an_error_from_the_server_is_not_called_silence(browser):
    scanner = Scanner(scanned())
    with hosting(scanner) as url:
        browser.open(url)
        scanner.report = None
        browser.refresh()

    assert browser.texts("#offline strong, h1") == ["The refresh got HTTP 500, and no page."]


def test_the_filter_matches_the_words_shown_as_they_are_typed_and_survives_every_link(browser):
    def type_filter(words):
        field = browser.find("[name=q]")
        field.send_keys(Keys.BACKSPACE * len(field.get_property("value")), words)

    findings = [
        finding("agent/login", 9000, reason="checks_failed", agent="codex"),
        finding("agent/cart", 8000),
        finding("/trees/login", 7000, "dirty_worktree"),
    ]
    with hosting(Scanner(scanned(*findings, name="/srv/hidden"))) as url:
        browser.open(url)
        type_filter("hidden")
        browser.expect("#filtered span", ["Nothing matches hidden."])
        type_filter("Nobody is editing")
        browser.expect(NAMES, ["/trees/login"])
        type_filter("checks failed codex")
        browser.expect(NAMES, ["agent/login"])

        type_filter("login")
        browser.follow("unmerged_branch")
        assert browser.texts(NAMES) == ["agent/login"]
        browser.follow("Runbook")
        browser.follow("Status")
        assert browser.texts(f"#filtered b, {NAMES}") == ["unmerged_branch login", "agent/login"]
        browser.follow("unmerged_branch")
        assert browser.texts(NAMES) == ["agent/login", "/trees/login"]
        assert browser.texts("h1") == ["3 findings are late"]


def test_a_runbook_is_filled_in_from_its_row_or_its_problem(browser):
    scanner = Scanner(
        scanned(finding("it's/<b>", branch="it's/<b>"), fetch=FetchStatus(None, "no route")),
        config_error="unknown key",
    )
    scanner.options = CommandOptions(scanning=("--trunk", "dev"))
    quoted = """'it'"'"'s/<b>'"""
    with hosting(scanner) as url:
        browser.open(url)
        row, *problems = browser.each("#late a", "e.href") + browser.each("#problems a", "e.href")

        browser.open(row)
        commands = browser.texts(".command code")
        assert f"landwatch explain --trunk dev -C app -- {quoted}" in commands
        assert f"git -C /srv/app merge {quoted}" in commands
        assert browser.texts("main b") == []

        titles = []
        for link in problems:
            browser.open(link)
            titles += browser.texts("h1")
            assert not {"REPO", "PID"} & set(browser.texts("main")[0].split())
        assert titles == ["LandwatchFetchFailing", "LandwatchConfigReloadFailing"]

        browser.follow("Runbooks")
        browser.follow("Watchdog")
        assert browser.texts("h1") == ["Watchdog"]
