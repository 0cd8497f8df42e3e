import os
import subprocess
import sys
from pathlib import Path

import pytest

# Each asks the shell's own completion function what follows `landwatch serve --web.li`.
SCRIPTS = {
    "bash": """
        eval "$(landwatch completion bash)"
        COMP_WORDS=(landwatch serve --web.li) COMP_CWORD=2
        _landwatch_completion landwatch
        echo "${COMPREPLY[@]}"
    """,
    "zsh": """
        autoload -U compinit && compinit -u -D
        eval "$(landwatch completion zsh)"
        _describe() { print -r -- ${(P)@[3]}; }
        words=(landwatch serve --web.li) CURRENT=3
        $_comps[landwatch] || true
    """,
    "fish": """
        landwatch completion fish | source
        complete --do-complete 'landwatch serve --web.li'
    """,
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_real_shell_completes_an_option(shell, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "HOME": str(tmp_path)}

    done = subprocess.run([shell, "-c", SCRIPTS[shell]], env=env, capture_output=True, text=True)

    assert (done.stdout.startswith("--web.listen-address"), done.stderr) == (True, "")
