"""Chromium and Firefox, driven in the same way through WebDriver."""

import os
import shutil
import threading
from contextlib import contextmanager, suppress

from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from support.commands import eventually

TIME_ZONE = "Asia/Kolkata"
OTHER_HOST = "build-01.test"
"""Both browsers resolve it to loopback, yet treat it as any other host on plain HTTP."""

_CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    f"--host-resolver-rules=MAP {OTHER_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def _program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is not on PATH"
    return path


def _chromium(env):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    options.enable_bidi = True
    for flag in (*_CHROMIUM_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver"), env=env))


def _firefox(env):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.enable_bidi = True
    options.add_argument("-headless")
    options.set_preference("network.dns.forceResolve", "127.0.0.1")
    options.set_preference("dom.security.https_first", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"), env=env))


@contextmanager
def started(name):
    env = os.environ | {"TZ": TIME_ZONE}
    with {"chromium": _chromium, "firefox": _firefox}[name](env) as driver:
        yield Browser(driver)


class Browser:
    """Elements are named by CSS selectors. `errors` collects what the page's script throws."""

    def __init__(self, driver):
        self.driver = driver
        self.errors = []
        self._tab = driver.current_window_handle
        driver.script.add_javascript_error_handler(lambda entry: self.errors.append(entry.text))

    def open(self, url, width=1100):
        tabs = self.driver.browsing_context
        tabs.set_viewport(self._tab, viewport={"width": width, "height": 700})
        tabs.navigate(self._tab, url, wait="complete")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        """The JavaScript expression's value for each visible element `e`."""
        found = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.run(f"return {found}.map(e => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, r"e.textContent.replace(/\s+/g, ' ').trim()")

    def expect(self, selector, texts):
        with suppress(AssertionError):
            eventually(lambda: self.texts(selector) == texts, timeout=30)
        assert self.texts(selector) == texts

    def follow(self, text):
        """Click the link that has this text, or else contains it, and wait for the next page."""
        links = self.driver.find_elements(By.PARTIAL_LINK_TEXT, text)
        link = min(links, key=lambda link: link.text != text)
        self.run("window.isOld = true")
        link.click()
        eventually(lambda: self.run("return !window.isOld && document.readyState == 'complete'"))

    def refresh(self):
        """Do now what the page does every ten seconds."""
        self.driver.execute_async_script("refresh().then(arguments[0])")

    def clipboard(self):
        """What pasting gives."""
        field = self.run("return document.body.appendChild(document.createElement('textarea'))")
        field.send_keys(Keys.COMMAND if os.uname().sysname == "Darwin" else Keys.CONTROL, "v")
        pasted = field.get_property("value")
        self.run("arguments[0].remove()", field)
        return pasted

    def sign_in(self, password, script):
        """Run a script that leaves the page, and answer the password dialog that then opens."""
        loaded = threading.Event()
        tabs, network = self.driver.browsing_context, self.driver.network
        on_load = tabs.add_event_handler("load", lambda _event: loaded.set())
        on_dialog = network.add_auth_handler("anyone", password)
        try:
            # Not through `run`, which would hold up the driver while the dialog waits.
            self.driver.script.evaluate(
                f"void setTimeout(() => {script})", {"context": self._tab}, False
            )
            assert loaded.wait(60)
        finally:
            network.remove_auth_handler(on_dialog)
            tabs.remove_event_handler("load", on_load)
