"""The program that each submitted job runs. dask-jobqueue writes its arguments."""

import argparse
import asyncio
import os
from pathlib import Path

from .guarded import QuietWorker, security


async def serve() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("scheduler")
    for option in ("--name", "--interface", "--key", "--death-timeout"):
        parser.add_argument(option)
    given, _ = parser.parse_known_args()
    async with QuietWorker(
        given.scheduler,
        name=given.name,
        interface=given.interface,
        death_timeout=given.death_timeout,
        protocol="tls",
        security=security(Path(given.key)),
        # One task has all the job's cores. The queue guards the memory; Dask would only pause for ever.
        nthreads=1,
        memory_limit=0,
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    asyncio.run(serve())
    # With its scheduler gone, a task that is still running must not keep the job alive.
    os._exit(0)
