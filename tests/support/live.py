"""Running `doctor` in the test's own process."""

import json

from click.testing import CliRunner

from landwatch.cli.doctor import command


class Diagnosis:
    def __init__(self, *args):
        done = CliRunner().invoke(command, ["--json", *map(str, args)], catch_exceptions=False)
        self.output, self.exit_code = done.output, done.exit_code
        document = json.loads(done.stdout)
        self.results = document["results"]
        assert document["ok"] == (done.exit_code == 0) == (not self.checks("failed"))
        assert all(each["fix"] for each in self.results if each["status"] in ("failed", "warning"))

    def checks(self, status):
        return [each["check"] for each in self.results if each["status"] == status]

    def said(self, status, check):
        """The details and fixes of such results, as one text."""
        chosen = (
            each for each in self.results if (each["status"], each["check"]) == (status, check)
        )
        return "\n".join(f"{each['detail']} {each['fix']}" for each in chosen)
