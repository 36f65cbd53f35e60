"""The `meiyu` command."""

import sys


def main() -> None:
    from .commands import run

    sys.exit(run(sys.argv[1:]))
