import sys

INTERRUPTED = 130


def main() -> None:
    """Ctrl-C can come while the commands are still loading, which takes most of a second."""
    try:
        from duework import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
