"""The `landwatch` command."""

import os
import sys

_HOOK_COMMANDS = {"install", "uninstall", "--help", "-h"}


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    # A harness's call bypasses click, which is slow to load and exits 2 on a usage error.
    # A person at a terminal is told of a mistyped `install`.
    if command == "hook" and not os.isatty(0) and _HOOK_COMMANDS.isdisjoint(arguments):
        from landwatch.cli.hook_entry import run_hook

        run_hook(arguments)
    else:
        from landwatch.cli.main import run

        run()


if __name__ == "__main__":
    main()
