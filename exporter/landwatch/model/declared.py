"""Tasks, jobs and supervisors: what was promised, to hold against what landed."""

from msgspec import Struct


class TaskMemory(Struct, frozen=True, omit_defaults=True):
    """What earlier scans saw of one task."""


class JobMemory(Struct, frozen=True, omit_defaults=True):
    """What earlier scans saw of one job."""


class DeclaredFacts(Struct, frozen=True, kw_only=True):
    """What one scan learned about a repository's tasks, jobs and supervisors."""


class DeclaredSummary(Struct, frozen=True, kw_only=True):
    """Tasks and jobs as the report shows them."""
