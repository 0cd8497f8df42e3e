import pytest

from support.browser import started


@pytest.fixture(
    scope="session", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def running_browser(request):
    with started(request.param) as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    running_browser.errors.clear()
    yield running_browser
    running_browser.driver.get("about:blank")
    assert running_browser.errors == []
