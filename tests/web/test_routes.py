import base64
import gzip
import json

import pytest

from landwatch.model.catalog import CHECKS
from landwatch.model.errors import UsageError
from landwatch.system.http.access import parse_hosts
from support.web import Scanner, finding, get, hosting, scanned

TOKEN = "s3=cret:tökén"
FILLED_IN = "/runbooks/LandwatchUnmergedBranch?repo=app&subject=agent/login"
PRIVATE = ("/", "/metrics", "/api/v1/report", FILLED_IN)
PUBLIC = ("/-/healthy", "/-/ready", "/runbooks/", "/runbooks/LandwatchUnmergedBranch")


@pytest.fixture
def scanner():
    return Scanner(scanned(finding("agent/login")))


def basic(password):
    return "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()


def test_each_route_answers_get_and_head_and_nothing_else(scanner):
    with hosting(scanner) as url:
        for path in PRIVATE + PUBLIC:
            head = get(url + path, "HEAD")
            assert (get(url + path).status, head.status, head.body) == (200, 200, b"")
            assert get(url + path, "DELETE").getheader("Allow") == "GET, HEAD"
        assert get(f"{url}/metrics/more").status == 404


def test_it_is_healthy_before_it_is_ready(scanner):
    scanner.ready = False
    with hosting(scanner) as url:
        assert [get(f"{url}/-/{route}").status for route in ("healthy", "ready")] == [200, 503]


def test_a_self_test_that_never_ran_shows_as_zero(scanner):
    with hosting(scanner) as url:
        assert "landwatch_self_test_timestamp_seconds 0.0" in get(f"{url}/metrics").text


def test_metrics_come_in_the_format_and_encoding_asked_for(scanner):
    with hosting(scanner) as url:
        plain = get(f"{url}/metrics")
        accept = "application/openmetrics-text;version=1.0.0"
        packed = get(f"{url}/metrics", Accept=accept, Accept_Encoding="gzip")

    series = '{check="unmerged_branch",repo="app",subject="agent/login"} 7200.0'
    assert f"landwatch_finding_age_seconds{series}" in plain.text
    assert 'landwatch_tasks{repo="app",state="done"} 0.0' in plain.text
    assert "version=0.0.4" in plain.getheader("Content-Type")
    assert gzip.decompress(packed.body).endswith(b"# EOF\n")


def test_the_report_is_json_with_ages_as_of_the_request(scanner):
    with hosting(scanner) as url:
        response = get(f"{url}/api/v1/report")

    assert response.getheader("Content-Type") == "application/json"
    assert json.loads(response.body)["repos"][0]["findings"][0]["age_seconds"] == 7200


def test_a_token_guards_every_route_that_names_a_branch(scanner):
    wrong = ["", "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", TOKEN, basic("wrong"), "Basic é!"]
    with hosting(scanner, token=TOKEN) as url:
        for path in PRIVATE:
            for header in wrong:
                refused = get(url + path, Authorization=header.encode())
                assert (refused.status, "agent/login" in refused.text) == (401, False)
            for header in (f"Bearer {TOKEN}", f"bearer  {TOKEN}", basic(TOKEN)):
                assert "agent/login" in get(url + path, Authorization=header.encode()).text
        assert {get(url + path).status for path in PUBLIC} == {200}


def test_only_loopback_and_allowed_host_names_are_answered(scanner):
    known = ["localhost", "LOCALHOST:1", "127.0.0.2:80", "[::1]:9", "a.localhost", "Exporter:10418"]
    foreign = ["evil.example", "localhost.example", "127.0.0.1.example", "localhost@x", "::1", ""]
    with hosting(scanner, hosts=parse_hosts(["exporter:80,other"])) as url:
        assert {get(url, Host=host).status for host in known} == {200}
        assert {get(url + path, Host=host).status for host in foreign for path in PRIVATE} == {403}
    with hosting(scanner, hosts=None) as url:
        assert get(url, Host="build-01.example").status == 200


def test_a_url_given_as_an_allowed_host_is_refused():
    with pytest.raises(UsageError, match="write the name alone"):
        parse_hosts(["https://landwatch.example.org/"])


def test_every_check_has_a_rendered_runbook_and_no_other_file_is_served(scanner):
    with hosting(scanner) as url:
        for check in CHECKS.values():
            page = get(f"{url}/runbooks/{check.alert}")
            assert (page.status, "<h1>" in page.text, "<code" in page.text) == (200, True, True)
        assert get(f"{url}/runbooks/watchdog").status == 200
        for name in ("Nothing", "../deployment", "..%2F..%2FREADME.md", "%00", "%ff"):
            assert get(f"{url}/runbooks/{name}").status == 404
