"""A clone with a config that names its forge."""

from support.scanning import scan, write_config


class Team:
    def __init__(self, repo, forge):
        self.repo = repo
        self.forge = forge
        self.token_file = repo.path.parent / "token"
        self.token_file.write_text(f"{forge.token}\n")
        self.token_file.chmod(0o600)
        self.configure()

    def configure(self, more=""):
        entry = f"kind: {self.forge.kind}, url: '{self.forge.url}', token_file: {self.token_file}"
        self.config = write_config(self.repo.path.parent, f"forges: [{{{entry}}}]\n{more}")

    def push(self, *refs):
        self.repo.git("push", "-q", "origin", *refs)

    def forget(self, *branches):
        """Delete them from the clone, as if they had been pushed from somewhere else."""
        self.repo.git("branch", "-qD", *branches)

    def scan(self):
        report = scan(self.repo, config_file=self.config)
        assert report.ok, report.error
        return report

    def findings(self):
        report = self.scan()
        assert (report.forge.error, report.fetch.error) == (None, None)
        found = {finding.subject: finding for finding in report.findings}
        assert len(found) == len(report.findings)
        return found

    def states(self):
        return states(self.findings().values())


def states(findings):
    """By subject: its check, reason and whose move it is."""
    words = ((f.subject, (f.check, f.reason, f.waiting_on)) for f in findings)
    return {subject: " ".join(filter(None, state)) for subject, state in words}
