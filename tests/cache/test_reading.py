"""Parts of a variable out of the store."""

import numpy as np
from support.fields import empty, field, save

from meiyu.cache.seasonal import Period


def test_a_box_and_periods_pick_from_tiles_that_came_in_different_months(tmp_path):
    workspace = empty(tmp_path)
    for first, west in (("2000-01", 100), ("2001-01", 110)):
        tile = field("tp", "mm", first, base=50, lons=np.arange(west, west + 10))
        workspace.add(save(tmp_path / "tile.nc", tile), "observed", source="tiles")
    assert workspace.read("observed", "tp", "tiles").shape == (6, 4, 20)
    assert workspace.read("observed", "tp", "tiles", box=(20, 21, 101, 103)).shape == (3, 2, 3)
    assert workspace.read("observed", "tp", "tiles", box=(0, 1, 0, 1)).shape == (6, 4, 20)
    february = Period(30 * 12 + 1)
    assert len(workspace.periods("observed", "tiles", "tp") - {february}) == 5
    assert workspace.read("observed", "tp", "tiles", periods=[february])[0, 0, 0] == 54
