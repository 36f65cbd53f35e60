"""Run each benchmark in a process of its own, and gather the rows."""

import argparse
import json
import multiprocessing
import re
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path


def available() -> list[str]:
    """The modules here that define `measure`. They are read, not imported: a peer may be missing."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return [
        file.stem for file in files if re.search(r"^def measure\(", file.read_text("utf-8"), re.MULTILINE)
    ]


def measured(name: str) -> list[dict]:
    return import_module(f"benchmarks.{name}").measure()


def line(row: dict) -> str:
    return "  ".join(
        f"{key} {value:.5g}" if isinstance(value, float) else f"{key} {value}" for key, value in row.items()
    )


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(available())}; all when left out")
    parser.add_argument("--json", type=Path, metavar="FILE", help="where to write the list of rows")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(available()):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    rows, failed = [], []
    for name in arguments.names or available():
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                found = process.submit(import_module("benchmarks.__main__").measured, name).result()
        except Exception:
            # One pair's failure must not cost the others' minutes.
            traceback.print_exc()
            failed.append(name)
            continue
        print(*map(line, found), sep="\n", flush=True)
        rows += found
        if arguments.json:
            arguments.json.write_text(json.dumps(rows, indent=2) + "\n", "utf-8")
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
