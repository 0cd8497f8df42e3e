"""Gathers each recurring job's runs, and what it has delivered to trunk."""

from landwatch.config.settings import RepoSettings
from landwatch.git.observer import GitView
from landwatch.jobs.deliveries import latest_delivery
from landwatch.jobs.locks import is_dead
from landwatch.ledger.jobs import crashed
from landwatch.ledger.reader import Ledger
from landwatch.model.declared import Delivery, JobFacts, JobRuns


class JobScanner:
    """Reads one repository's jobs. It is kept between scans."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._deliveries: dict[tuple[str, tuple[str, ...]], Delivery | None] = {}

    def gather(self, settings: RepoSettings, view: GitView) -> tuple[JobFacts, ...]:
        runs = self._runs()
        facts = view.facts
        tip = facts.remote_trunk_tip if facts.remote else next(iter(facts.trunk_tips), None)
        known = self._deliveries
        wanted = {(tip, job.lands) for job in settings.jobs.values() if tip and job.lands}
        self._deliveries = {
            key: known[key] if key in known else latest_delivery(view.git, *key) for key in wanted
        }
        delivered = {
            name: self._deliveries.get((tip or "", job.lands))
            for name, job in settings.jobs.items()
        }
        return tuple(
            JobFacts(name, runs.get(name, JobRuns()), delivered.get(name))
            for name in sorted({*settings.jobs, *runs})
        )

    def _runs(self) -> dict[str, JobRuns]:
        ledger = self._ledger
        dead = {
            runs.running
            for name, runs in ledger.jobs.items()
            if runs.running and is_dead(ledger.directory, name, runs.running)
        }
        if dead:
            ledger.refresh()  # One may have ended properly since the ledger was read.
        return {
            name: crashed(runs) if runs.running in dead else runs
            for name, runs in ledger.jobs.items()
        }
