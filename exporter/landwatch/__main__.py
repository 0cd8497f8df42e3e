"""The `landwatch` command."""


def main() -> None:
    from landwatch.cli.main import run

    run()


if __name__ == "__main__":
    main()
