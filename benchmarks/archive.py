"""Training on a generated archive: python -m benchmarks.archive FOLDER --gb 10

The archive has the paper's grid, 13 predictors, 24 years and 6 leads, and up to 25 members. Then `train` runs
twice: whole, for one epoch of a narrow network, and with the paper-size network until it has descended for
--seconds. FOLDER needs room for the archive and 4 GB more, and is used again if it holds one.
"""

import argparse
import json
import math
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from meiyu.cache.errors import Cancelled
from meiyu.cache.months import Month
from meiyu.cache.progress import Step
from meiyu.cache.settings.bridge import NetworkSettings, TrainingSettings
from meiyu.cache.threads import threads
from meiyu.cache.workspace import Workspace
from meiyu.engine.bridge.inputs.folds import BLOCKS
from meiyu.engine.bridge.inputs.samples import Samples
from meiyu.engine.bridge.training.archive import Stream
from meiyu.engine.demo.sizes import SIZES

from . import workspaces
from .usage import apart, used

FULL_GB = 370
YEARS, MEMBERS = range(2002, 2026), 25
MEMBER_GB = len(YEARS) * 6 * 14 * 64 * 96 * 4 / 1e9
"""One member of one system's starts in one calendar month."""
NARROW = NetworkSettings(patch=8, width=32, depth=1)


def generate(root: Path, gigabytes: float) -> dict:
    workspace, world = workspaces.observed(root, SIZES["paper"].settings(), workspaces.Large(stations=2400))
    groups = math.ceil(gigabytes / (MEMBERS * MEMBER_GB))
    members, usages = math.ceil(gigabytes / (groups * MEMBER_GB)), []
    for system, month in islice(product(workspaces.systems(27), range(1, 13)), groups):
        folder = root.with_name("incoming")
        folder.mkdir(exist_ok=True)
        for year in YEARS:
            workspaces.write_starts(folder, world, system, [Month(year, month)], members)
        usages.append(used(partial(workspace.add, folder, "forecast", source=system.name)))
        shutil.rmtree(folder)
    seconds, cpu_seconds, peaks = np.array(usages).T
    return {
        "members": members,
        "seconds": seconds.sum(),
        "cpu_seconds": cpu_seconds.sum(),
        "peak_mb": peaks.max(),
    }


class Watched(Stream):
    """Times the reader, and how long training waits for it."""

    read = np.zeros(3)
    """Samples, seconds and the reader's own CPU seconds."""
    handed: list[tuple[float, float, int]] = []  # noqa: RUF012
    """For each pool: when it was asked for, when it came, and its samples."""

    def _pool(self, share: np.ndarray) -> Samples:
        wall, cpu = time.perf_counter(), time.thread_time()
        pool = super()._pool(share)
        Watched.read += len(pool.first), time.perf_counter() - wall, time.thread_time() - cpu
        return pool

    def pools(self, generator: np.random.Generator) -> Iterator[Samples]:
        asked = time.perf_counter()
        for pool in super().pools(generator):
            self.handed.append((asked, time.perf_counter(), len(pool.first)))
            yield pool
            asked = time.perf_counter()


def trained(root: Path, network: NetworkSettings, seconds: float) -> dict:
    from meiyu.engine.bridge.training import fitting
    from meiyu.engine.bridge.training.train import train

    shutil.rmtree(root / "models", ignore_errors=True)
    workspace, surveying, handed = Workspace(root), [], Watched.handed
    training = TrainingSettings(epochs=1 if math.isinf(seconds) else 30)
    workspace.settings = workspace.settings.model_copy(update={"network": network, "training": training})

    def progress(step: Step) -> None:
        if step.label == "Reading the archive":
            surveying.append(time.perf_counter())
        if len(handed) > 1 and handed[-1][1] - handed[0][1] > seconds:
            raise Cancelled("Enough.")

    def work() -> None:
        with patch.object(fitting, "Stream", Watched), suppress(Cancelled):
            train(workspace, progress=progress)

    found = used(work)._asdict() | {"survey_seconds": surveying[-1] - surveying[0]}
    found |= {"reader_samples_a_second": Watched.read[0] / Watched.read[1]}
    found |= {"reader_samples_a_cpu_second": Watched.read[0] / Watched.read[2]}
    asked, came, samples = np.array(handed).T
    if math.isinf(seconds):
        return found | {"samples_in_all_folds": samples.sum()}
    # The first pool is waited for once an epoch, however long the epoch is, and so stands apart.
    return found | {
        "pools": len(handed) - 1,
        "first_pool_seconds": came[0] - asked[0],
        "samples_a_second": samples[:-1].sum() / (came[-1] - came[0]),
        "share_waiting": (came - asked)[1:].sum() / (came[-1] - came[0]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gb", type=float, default=10, help="the least size of the archive")
    parser.add_argument("--seconds", type=float, default=40, help="of descent with the paper-size network")
    parser.add_argument("--json", type=Path, metavar="FILE")
    given, found = parser.parse_args(), {}

    def note(name: str, figures: dict) -> None:
        found[name] = figures
        print(f"{name}: " + ", ".join(f"{key} {value:.5g}" for key, value in figures.items()), flush=True)

    root = given.folder / f"archive-{given.gb:g}"
    imported = root / "import.json"
    if not imported.exists():
        shutil.rmtree(root, ignore_errors=True)
        imported.write_text(json.dumps(apart(generate, root, given.gb)))
    sizes = [entry.size for entry in Workspace(root).manifest.entries if entry.role == "forecast"]
    note("archive", {"gb": sum(sizes) / 1e9, "files": len(sizes), "threads": threads()})
    note("import", json.loads(imported.read_text()))
    note("narrow", apart(trained, root, NARROW, math.inf))
    note("paper_size", apart(trained, root, SIZES["paper"].network, given.seconds))
    hours = FULL_GB / found["archive"]["gb"] / 3600
    epoch = found["narrow"]["samples_in_all_folds"] / found["paper_size"]["samples_a_second"]
    note(
        f"projected_hours_for_{FULL_GB}_gb",
        {
            "import": found["import"]["seconds"] * hours,
            "survey": found["narrow"]["survey_seconds"] * hours,
            "an_epoch_of_all_folds": epoch * hours,
            "an_epoch_of_a_mean_fold": epoch * hours / (BLOCKS + 1),
        },
    )
    if given.json:
        given.json.write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main()
