"""A synthetic workspace that was stored in format 1 must open, whole, in every later version.

`python tests/test_format_1.py` wrote it. Once format 1 is released it is never written again: when this
test fails, mend the code.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

from meiyu.cache.doctor import examine
from meiyu.cache.months import Month, Season
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench

ARCHIVE = Path(__file__).with_name("format_1.tar.xz")


def readings(root):
    """One value from each role, the model's forecast, and what was issued."""
    bench = Workbench(root)
    peek, case = bench.workspace.peek, bench.case(start="2021-05")
    june, place = Month(2010, 6), (21, 102)
    return {
        "reanalysis": peek("msl", "reanalysis", month=june, at=place).value,
        "forecast": peek("msl", "forecast", month=june, at=place, start=Month(2010, 5)).value,
        "simulation": peek("tp", "simulation", month=june, at=place).value,
        "observed": peek("tp", "observed", season=Season.parse("JJA"), year=2010, station="007").value,
        "index": peek("nino4", "index", month=june).value,
        "model": bench.forecast(case).regions["all"].anomaly_std,
        "network": bench.forecast(bench.case(year=2010, model="vit")).regions["all"].anomaly_std,
        "issued": bench.issued(case).regions["all"].anomaly_std,
    }


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    assert [found for found in examine(tmp_path) if found.level == "error"] == []
    expected = json.loads((tmp_path / "expected.json").read_text())
    assert readings(tmp_path) == pytest.approx(expected, rel=1e-6, abs=2e-3)


def write():
    from support.fields import LATS, LONS, ensemble, field, save

    from meiyu.cache.settings import Settings

    random = np.random.default_rng(0)
    settings = Settings(
        synthetic=True,
        domain=(LATS[0], LATS[-1], LONS[0], LONS[-1]),
        predictors=("msl",),
        climatology=(1997, 2020),
        regions={"all": {"box": (20, 23, 100, 104)}},
        network={"patch": 2, "width": 8, "depth": 1, "modes": 4},
        training={"epochs": 1},
    )

    def shaken(array, signal):
        return (array * 0 + signal + random.normal(size=array.shape)).round(1).assign_attrs(array.attrs)

    signal = random.normal(size=(25 * 12, 1, 1)) * 2
    months = {"first": "1997-01", "months": 24 * 12}
    pressure = shaken(field("msl", "hPa", **months), 1010 + signal[:-12])
    rain = shaken(field("tp", "mm", **months), 100 - 5 * signal[:-12])
    coming = signal.reshape(25, 12, 1, 1)[-13:, 5:8]
    starts = {"starts": [f"{year}-05" for year in range(2009, 2022)], "leads": (2, 3, 4)}
    forecasts = shaken(ensemble("msl", "hPa", **starts), 1012 + coming).to_dataset()
    forecasts["tp"] = shaken(ensemble("tp", "mm", **starts), 110 - 5 * coming)
    gauges = rain[:, ::3, ::2].stack(station=("lat", "lon")).reset_index("station")
    index = shaken(field("nino4", **months), 0)[:, 0, 0].drop_vars(["lat", "lon"])
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / "workspace"
        workspace = Workspace.create(root, settings)
        for role, data in {
            "reanalysis": pressure,
            "forecast": forecasts,
            "simulation": pressure.to_dataset().assign(tp=rain),
            "observed": gauges.assign_coords(station=[f"{number:03d}" for number in range(2, 8)]),
            "index": index,
        }.items():
            workspace.add(save(Path(folder) / "run.nc", data), role, source="synthetic")
        bench = Workbench(root)
        bench.train(seed=0)
        bench.issue(bench.case(start="2021-05"))
        (root / "expected.json").write_text(json.dumps(readings(root), indent=1))
        shutil.rmtree(root / "results")
        shutil.make_archive(str(ARCHIVE).removesuffix(".tar.xz"), "xztar", root)


if __name__ == "__main__":
    write()
