"""The monsoon members' regressions, against Prophet. The times are for one fit."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from support.monsoon import recipe, weather, workspace_of
from support.prophet_peer import gaps, member_problems, prophet_forecast, some_members

from meiyu.engine.monsoon.ensemble.regression import fit_predict
from meiyu.engine.monsoon.names import Question

PEER_FITS = 200
_DATA = Path(os.environ.get("MEIYU_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def _clocks() -> np.ndarray:
    """Wall and processor seconds. Prophet's Stan runs in child processes."""
    children = os.times()
    return np.array(
        [time.perf_counter(), time.process_time() + children.children_user + children.children_system]
    )


def measure() -> list[dict]:
    real = (_DATA / "monsoon").is_dir()
    with tempfile.TemporaryDirectory() as folder:
        workspace = recipe(_DATA, folder) if real else workspace_of(folder, weather(0.3))
        problems = member_problems(workspace, Question("SA", 4, hindcast=(2005, 2016)))
    members, fits = some_members(problems, PEER_FITS), sum(len(history) for _, history in problems)
    prophet_forecast(problems[0][0], 0)

    began = _clocks()
    forecasts = [fit_predict(*problem) for problem, _ in problems]
    between = _clocks()
    theirs = [prophet_forecast(problems[batch][0], fit) for batch, fit in members]
    ours, peer = (between - began) / fits, (_clocks() - between) / len(members)

    median, p95, worst = np.percentile(gaps(problems, members, forecasts, theirs), [50, 95, 100]).tolist()
    if median > 0.01 or p95 > 0.05:
        raise AssertionError(
            f"The results differ: by {median} at the median and {p95} at the 95th percentile"
        )
    ratio, cpu_ratio = (peer / ours).tolist()
    times = {"name": "prophet", "ours_s": float(ours[0]), "peer_s": float(peer[0]), "ratio": ratio}
    agreement = {"gap_median": median, "gap_p95": p95, "gap_max": worst}
    return [
        times | {"cpu_ratio": cpu_ratio, "fits": fits, "data": "real" if real else "synthetic"} | agreement
    ]


if __name__ == "__main__":
    print(measure())
