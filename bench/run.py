"""Runs the benchmarks, one after another, and fails if any misses its target.

Usage: python bench/run.py [--list] [NAME...]

A benchmark is any script in this folder. It is run with no arguments, and exits 1 on a miss.
One whose usage line has `MIRROR...` needs real repositories: it is given the paths in $MIRRORS,
which are separated by colons and were made with `git clone --mirror`.
"""

import ast
import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def benchmarks() -> dict[str, str]:
    """The docstring of each, by name."""
    sources = {file.stem: file.read_text() for file in sorted(FOLDER.glob("*.py"))}
    return {
        name: ast.get_docstring(ast.parse(source)) or ""
        for name, source in sources.items()
        if name != "run" and '\nif __name__ == "__main__":' in source
    }


def main(arguments: list[str]) -> str | None:
    """Return what went wrong, if anything did."""
    known = benchmarks()
    if arguments == ["--list"]:
        for name, docstring in known.items():
            print(f"{name:15}", docstring.partition("\n")[0])
        return None
    if unknown := [name for name in arguments if name not in known]:
        return f"There is no benchmark {unknown[0]}. Choose from: {', '.join(known)}"
    mirrors = [path for path in os.environ.get("MIRRORS", "").split(":") if path]
    # An installed package has its bytecode compiled, and a checkout may not.
    subprocess.run([sys.executable, "-m", "compileall", "-q", FOLDER.parent / "exporter"])

    summary, failed = [], []
    for name in arguments or known:
        needs_mirrors = "MIRROR..." in known[name]
        if needs_mirrors and not mirrors:
            summary.append(f"not run  {name}: set MIRRORS")
            failed += [name] if arguments else []
            continue
        print(f"\n== {name}", flush=True)
        started = time.monotonic()
        command = [sys.executable, FOLDER / f"{name}.py", *(mirrors if needs_mirrors else [])]
        if subprocess.run(command).returncode:
            failed.append(name)
        seconds = time.monotonic() - started
        summary.append(f"{'MISSED' if name in failed else 'ok':8} {name}, in {seconds:.0f} s")
    print("\n== summary", *summary, sep="\n", flush=True)
    return f"Missed or failed: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
