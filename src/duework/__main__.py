"""The entry point of the `duework` command."""

import sys

INTERRUPTED = 130


def main() -> None:
    """Run the CLI. It is imported here, because Ctrl-C can come while it loads, which takes most of a second."""
    try:
        from duework import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
