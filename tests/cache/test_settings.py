"""`meiyu.toml`: what it says, what it refuses, and that the manual lists it all."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from pydantic import BaseModel

from meiyu.cache.errors import MeiyuError, UsageError
from meiyu.cache.locate import locate
from meiyu.cache.settings import RegionSpec, Settings
from meiyu.cache.settings.file import load, render
from meiyu.cache.variables import VARIABLES
from meiyu.cache.workspace import Workspace

DOCS = Path(__file__).parents[2] / "docs"


def test_the_default_grid_is_the_paper_s():
    assert (Settings().lats.size, Settings().lons.size) == (64, 96)


def test_a_domain_may_cross_the_date_line():
    assert Settings(domain=(0, 1, 179, -179)).lons.tolist() == [179, 180, 181]


def test_a_resolution_alone_stretches_the_default_domain():
    assert Settings(resolution=2.5).domain == (-3.5, 61.5, 64.5, 159.5)


def test_settings_survive_their_file(tmp_path):
    settings = Settings(
        domain=(0, 1, 170, -170),
        resolution=0.1,
        season="djf",
        regions={
            '长江 "[a]"\x1b': RegionSpec(stations=("007",), weight="area"),
            "a.b": RegionSpec(box=(0, 1, 2, 3)),
        },
        sources={"bridge": {"reanalysis.sst": "ersst"}},
        network={"depth": 2},
    )
    found = Workspace.create(tmp_path, settings).settings
    assert found == settings
    assert list(found.regions) == list(settings.regions)


def test_the_defaults_in_comments_are_valid_and_true(tmp_path):
    text, count = re.subn(r"(?m)^# (\w+ = \S)", r"\1", render(Settings()))
    (tmp_path / "meiyu.toml").write_text(text)
    assert count > 8
    assert load(tmp_path / "meiyu.toml") == Settings()


def test_a_new_region_keeps_the_user_s_comments(tmp_path):
    workspace = Workspace.create(tmp_path, Settings())
    path = tmp_path / "meiyu.toml"
    path.write_text("# Ask before changing this.\n" + path.read_text())
    workspace.add_regions({"my basin": RegionSpec(box=(1, 2, 3, 4))})
    assert list(workspace.settings.regions) == ["central-china", "my basin"]
    assert path.read_text().startswith("# Ask before")
    with pytest.raises(MeiyuError, match="already a region 'my basin'"):
        workspace.add_regions({"new": RegionSpec(box=(1, 2, 3, 4)), "my basin": RegionSpec(box=(1, 2, 3, 5))})
    assert "new" not in load(path).regions


def test_a_new_region_never_spoils_the_file(tmp_path):
    workspace = Workspace.create(tmp_path, Settings())
    text = "regions.a.box = [1, 2, 3, 4]\ndomain = [0, 9, 0, 9]\nresolution = 1\n"
    (tmp_path / "meiyu.toml").write_text(text)
    with suppress(MeiyuError):
        workspace.add_regions({"b": RegionSpec(box=(1, 2, 3, 4))})
    assert load(tmp_path / "meiyu.toml").domain == (0, 9, 0, 9)


def test_the_monsoon_s_system_is_kept_whole_in_any_letter_case():
    assert Settings(monsoon={"system": "ECMWF-51"}).keeps_whole("ecmwf-51", "sst")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"domain": (10, 0, 0, 10)}, "south before north"),
        ({"domain": (0, 10.3, 0, 10)}, "whole number of 1 degree steps.*0,11,0,10"),
        ({"domain": (0, float("nan"), 0, 10)}, "domain"),
        ({"domain": (-90, 90, 0, 359), "resolution": 0.01}, "over the limit"),
        ({"regions": {"a": {"box": (28, 36, 113, 103)}}}, "west comes before east"),
        ({"domain": (0, 1, 2, 3, 4)}, "too many values"),
        ({"predictors": "z500"}, "give a list"),
        ({"cluster": {"walltime": 12}}, "hours, minutes and seconds"),
        ({"training": {"learning_rate": float("inf")}}, "learning_rate"),
        ({"resolution": 0}, "resolution"),
        ({"resolution": 1e-320}, "resolution"),
        ({"predictors": ("z5000",)}, "Did you mean z500"),
        ({"season": "JJB"}, "not a season"),
        ({"climatology": (2020, 1991)}, "first year"),
        ({"regions": {"a": {}}}, "regions.a: a region is one of"),
        ({"sources": {"bridge": {"rain": "gpcp"}}}, "'rain' is neither a role"),
        ({"network": {"depht": 2}}, "network.depht: there is no such setting"),
    ],
)
def test_wrong_settings_are_explained(values, cause):
    with pytest.raises(UsageError, match=cause):
        Settings.checked(**values)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "does not give the domain"), (b"domain = [1,", "not valid TOML"), (b"\xff", "UTF-8")],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, content, cause):
    Workspace.create(tmp_path, Settings())
    (tmp_path / "meiyu.toml").write_bytes(content)
    with pytest.raises(MeiyuError, match=f"meiyu.toml .*{cause}"):
        Workspace(tmp_path)


def test_init_never_overwrites(tmp_path):
    Workspace.create(tmp_path, Settings(season="DJF"))
    with pytest.raises(MeiyuError, match="already a workspace"):
        Workspace.create(tmp_path, Settings())
    assert Workspace(locate(tmp_path / "deep" / "inside")).settings.season == "DJF"


def defaults(model, prefix=""):
    for name, field in model.model_fields.items():
        assert field.description, name
        if isinstance(field.default, BaseModel):
            yield from defaults(type(field.default), f"{name}.")
        else:
            yield prefix + name, None if name == "regions" else json.loads(json.dumps(field.default))


def test_the_manual_lists_every_setting_with_its_default_and_no_other():
    rows = re.findall(
        r"(?m)^\| `([\w.]+)` \| (?:`(.*?)`)?", (DOCS / "settings.md").read_text(encoding="utf-8")
    )
    listed = {name: json.loads(default or "null") for name, default in rows}
    assert listed == dict([*defaults(Settings), *defaults(RegionSpec, "regions.NAME.")])


def test_the_manual_lists_every_variable():
    words = set(re.findall(r"\w+", (DOCS / "data.md").read_text(encoding="utf-8")))
    assert set(VARIABLES) <= words
