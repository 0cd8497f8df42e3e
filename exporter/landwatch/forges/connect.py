"""Opens a project on whichever kind of forge it is on."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from landwatch.config.forges import Project
from landwatch.forges import gitea, github, gitlab
from landwatch.forges.client import Client
from landwatch.forges.interface import Forge, ForgeError, Usage
from landwatch.forges.tokens import find_token
from landwatch.system.deadline import Deadline, OutOfTimeError

_KINDS: dict[str, tuple[Callable[[Project], str], Callable[[Project, Client], Forge]]] = {
    "github": (github.api_url, github.GitHub),
    "gitlab": (gitlab.api_url, gitlab.GitLab),
    "gitea": (gitea.api_url, gitea.Gitea),
}


@contextmanager
def connect(project: Project, usage: Usage, deadline: Deadline) -> Iterator[Forge]:
    """Whatever goes wrong with the forge inside the block is raised as a ForgeError."""
    api_url, forge_at = _KINDS[project.forge.kind]
    token = find_token(project.forge)
    try:
        with closing(Client(api_url(project), token, usage, deadline)) as client:
            yield forge_at(project, client)
    except OutOfTimeError as error:
        raise ForgeError(str(error)) from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        # The error's own words could quote the answer.
        problem = f"its answer is not that of {project.forge.kind} ({type(error).__name__})"
        raise ForgeError(f"{problem}; check `kind` and `url`") from error
