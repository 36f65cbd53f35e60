"""Damage to anything that is stored is refused by name, found by the doctor, and can be mended."""

import json
import shutil

import numpy as np
import pytest
from support.fields import MAY, contents, empty, ensemble, field, save

from meiyu.cache import results
from meiyu.cache.doctor import examine, repair
from meiyu.cache.errors import MeiyuError
from meiyu.cache.settings import Settings
from meiyu.cache.store import datafile
from meiyu.cache.workspace import Workspace

FIRST, SECOND = "0" * 12, "1" * 12
WEIGHTS = {
    "transposed": np.arange(6.0).reshape(2, 3).T,
    "scalar": np.float32(2),
    "none": np.zeros((0, 3), bool),
}


@pytest.fixture
def workspace(tmp_path):
    workspace = empty(tmp_path)
    workspace.add(save(tmp_path / "t2m.nc", field(months=24)), "reanalysis")
    workspace.add(save(tmp_path / "may.nc", ensemble()), "forecast")
    publish(workspace, FIRST)
    workspace.issued.append("2000-05 JJA", {"mm": 1.5})
    return workspace


def publish(workspace, model):
    with workspace.models.draft(model) as draft:
        draft.put("final", WEIGHTS, {"epochs": 3})
        draft.publish({"years": [2000]})


def errors(root):
    return [f"{found.message} {found.advice}" for found in examine(root) if found.level == "error"]


def flip(path, at=0.5):
    content = bytearray(path.read_bytes())
    content[int(len(content) * at)] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "flipped": flip,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "gone": lambda path: path.unlink(),
}


def test_a_sound_workspace_is_left_alone(workspace):
    before = contents(workspace.root)
    assert (errors(workspace.root), repair(workspace.root)) == ([], [])
    assert contents(workspace.root) == before


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_mended_by_following_the_advice(tmp_path, workspace, damage):
    [file] = workspace.root.glob("data/reanalysis/*/*.nc")
    fingerprint = workspace.fingerprint()
    DAMAGE[damage](file)
    with pytest.raises(MeiyuError, match=f"{file.name}.*meiyu doctor"):
        workspace.read("reanalysis", "t2m", "reanalysis")
    [error] = errors(workspace.root)
    assert file.name in error
    assert "--repair`, then add or fetch t2m" in error
    repair(workspace.root)
    workspace.add(tmp_path / "t2m.nc", "reanalysis")
    assert (errors(workspace.root), workspace.fingerprint()) == ([], fingerprint)


def test_a_file_too_large_to_hash_has_checksums(workspace, monkeypatch):
    monkeypatch.setattr(datafile, "_HASHED_BYTES", 0)
    [file] = workspace.root.glob("data/forecast/*/*.nc")
    content = file.read_bytes()
    flip(file, content.index(np.float32(284).tobytes()) / len(content) + 1e-9)
    with pytest.raises(MeiyuError, match="damaged"):
        workspace.read_forecast("forecast", MAY)


@pytest.mark.parametrize("damage", ["cut", "gone", "wrong type", "a path that escapes", "another month"])
def test_a_damaged_manifest_is_rebuilt(workspace, damage):
    path = workspace.root / "manifest.json"
    sound = path.read_text()
    edits = {
        "wrong type": ('"members":1', '"members":"x"'),
        "a path that escapes": ("data/forecast", "data/../.."),
        "another month": ('"start":"2000-05"', '"start":"2000-04"'),
    }
    if damage in DAMAGE:
        DAMAGE[damage](path)
    else:
        path.write_text(sound.replace(*edits[damage]))
    with pytest.raises(MeiyuError, match=r"manifest\.json.*--repair"):
        Workspace(workspace.root)
    assert len(errors(workspace.root)) == 1
    repair(workspace.root)
    assert path.read_text() == sound


def test_an_old_manifest_costs_no_data(tmp_path, workspace):
    path = workspace.root / "manifest.json"
    old = path.read_text()
    workspace.add(save(tmp_path / "sst.nc", field("sst")), "reanalysis")
    path.write_text(old)
    workspace.add(save(tmp_path / "msl.nc", field("msl", "hPa", base=1000)), "reanalysis")
    assert any("not in the manifest" in found.message for found in examine(workspace.root))
    repair(workspace.root)
    assert Workspace(workspace.root).variables("reanalysis", "reanalysis") == ["msl", "sst", "t2m"]


def test_lost_settings_can_be_made_again(workspace):
    (workspace.root / "meiyu.toml").unlink()
    assert "meiyu init" in errors(workspace.root)[0]
    assert Workspace.create(workspace.root, workspace.settings).fingerprint() == workspace.fingerprint()


def test_a_newer_format_is_refused_untouched(tmp_path, workspace):
    (workspace.root / "manifest.json").write_text(json.dumps({"format": 2, "shards": []}))
    (workspace.root / "meiyu.toml").write_text("a_new_setting = 1")
    before = contents(workspace.root)
    for attempt in (Workspace, repair, lambda root: workspace.add(tmp_path / "t2m.nc", "reanalysis")):
        with pytest.raises(MeiyuError, match=r"format 2.*Upgrade"):
            attempt(workspace.root)
    with pytest.raises(MeiyuError, match="already"):
        Workspace.create(workspace.root, Settings())
    assert len(errors(workspace.root)) == 1
    assert contents(workspace.root) == before


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", ["final.safetensors", "card.json"])
def test_a_damaged_model_is_named_and_training_again_mends_it(workspace, file, damage):
    DAMAGE[damage](workspace.root / "models" / FIRST / file)
    with pytest.raises(MeiyuError, match=f"{file}.*meiyu train"):
        workspace.models.arrays(FIRST, "final")
    assert file in errors(workspace.root)[0]
    publish(workspace, FIRST)
    assert not errors(workspace.root)
    assert len(list(workspace.root.glob("models/*/"))) == 1


def test_the_same_id_with_other_weights_is_never_mixed_with_the_old_and_a_backup_stays(workspace):
    backup = shutil.copytree(workspace.models.in_use(), workspace.models.folder / f"{FIRST}.bak")
    reader = Workspace(workspace.root).models
    reader.card(FIRST)
    for value in (1.0, 2.0):
        with workspace.models.draft(FIRST) as draft:
            draft.put("final", {"scalar": np.float32(value)})
            draft.publish({"years": [2000]})
        assert (workspace.models.current(), workspace.models.arrays(FIRST, "final")) == (
            FIRST,
            {"scalar": value},
        )
        with pytest.raises(MeiyuError, match="trained a new model"):
            reader.arrays(FIRST, "final")
    assert set(workspace.root.glob("models/*/")) == {backup, workspace.models.in_use()}


def test_a_draft_survives_and_publishing_switches(workspace):
    with pytest.raises(KeyboardInterrupt), workspace.models.draft(SECOND) as draft:
        draft.put("fold0", WEIGHTS, {"epochs": 2})
        raise KeyboardInterrupt
    assert workspace.models.current() == FIRST
    with workspace.models.draft(SECOND) as draft:
        assert draft.get("fold0")[1] == {"epochs": 2}
        draft.publish({})
    assert sorted(path.name for path in workspace.models.folder.iterdir()) == [SECOND, "current.json"]
    np.testing.assert_equal(workspace.models.arrays(SECOND, "fold0"), WEIGHTS)
    with pytest.raises(MeiyuError, match="trained a new model"):
        workspace.models.arrays(FIRST, "final")


def test_issued_records_are_numbered_and_an_edit_shows(workspace):
    names = ["../../x", "2000-05 jja", "2000-05 JJA"]
    assert [workspace.issued.append(name, {"mm": 2.5}) for name in names] == [1, 1, 2]
    assert workspace.issued.names() == sorted(names)
    assert workspace.issued.read("2000-05 JJA", 1) == {"mm": 1.5}
    for path in workspace.issued.files():
        path.write_text(path.read_text().replace("1.5", "9.5"))
    with pytest.raises(MeiyuError, match="edited"):
        workspace.issued.read("2000-05 JJA", 1)
    assert len(errors(workspace.root)) == 1


@pytest.mark.parametrize("at", [0, 0.1, 0.3, 0.99])
def test_a_damaged_result_is_a_miss(workspace, at):
    workspace.results.put("key", "text", WEIGHTS)
    np.testing.assert_equal(workspace.results.get("key"), ("text", WEIGHTS))
    flip(next(workspace.root.glob("results/*")), at)
    assert workspace.results.get("key") is None


def test_results_are_bounded(workspace, monkeypatch):
    monkeypatch.setattr(results, "MAX_FILES", 2)
    for key in "abcd":
        workspace.results.put(key, key, {})
    assert len(list(workspace.root.glob("results/*"))) == 2
    assert workspace.results.get("d") == ("d", {})
