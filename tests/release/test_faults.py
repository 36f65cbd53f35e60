"""Full disks, permissions, rival writers and damage, met by the commands that train, issue and report."""

import json
import shutil

import pytest
from support.fields import contents
from support.stored import damage, held, leftovers, weights

from meiyu.cache.workspace import Workspace

pytestmark = pytest.mark.slow
FULL = [{"file_size": 0}, {"file_size": 1500}, {"quota": 0}, {"quota": 1}, {"quota": 2}]


def forecast(meiyu, root, **faults):
    text = meiyu.done(root, "forecast", "--json", **faults).text
    return json.loads(text[text.index("{") :])


@pytest.mark.parametrize("full", FULL, ids=str)
def test_a_full_disk_stops_what_must_write_and_nothing_else(meiyu, root, tmp_path, full):
    before, out = held(root), tmp_path / "out"
    out.mkdir()
    for ending in ("csv", "nc", "json"):
        (out / f"a.{ending}").write_text("earlier")
    earlier = contents(out)
    answer = forecast(meiyu, root, **full)
    for command in [
        ("train", "--seed", "1"),
        ("issue",),
        *(("report", "-o", path) for path in out.iterdir()),
    ]:
        ended = meiyu(root, *command, **full)
        assert (ended.status, "Free some space" in ended.text) == (1, True), ended.text
    assert (held(root), contents(out), list(root.rglob(".meiyu-partial-*"))) == (before, earlier, [])
    assert forecast(meiyu, root) == answer


def test_a_disk_that_fills_while_a_model_is_published_keeps_the_old_one(meiyu, root):
    before = weights(root)
    for quota in range(8):
        meiyu(root, "train", since="card.json", quota=quota)
        assert (damage(root), weights(root)) == ([], before)


def test_two_trainers_take_turns(meiyu, root):
    endings = meiyu.together(root, ("train", "--seed", "1"), ("train", "--seed", "2"), ("issue",))
    assert [ended.status for ended in endings] == [0, 0, 0]
    assert any("Waiting for another process" in ended.text for ended in endings)
    assert (damage(root), leftovers(root)) == ([], [])
    store, mixed = Workspace(root).models, weights(root)
    seed = store.card(store.current())["training"]["seed"]
    shutil.rmtree(store.folder)
    meiyu.done(root, "train", "--seed", seed)
    assert weights(root) == mixed


def test_issuers_at_once_each_get_a_version(meiyu, root):
    endings = meiyu.together(root, *(("issue", "--note", note) for note in "abcd"))
    assert [ended.status for ended in endings] == [0] * 4
    store, name = Workspace(root).issued, "JJA-2021_from-2021-05"
    assert sorted(store.read(name, version)["note"] for version in store.versions(name)) == list("abcd")


def test_a_read_only_workspace_with_no_home_computes_and_reports(meiyu, root, tmp_path):
    for path in (root, *root.rglob("*")):
        path.chmod(0o555)
    before = contents(root)
    names = ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
    homeless = {"environment": dict.fromkeys(names, str(root / "none"))}
    for command in [("forecast",), ("explain",), ("verify", "--all"), ("report", "-o", tmp_path / "a.html")]:
        assert "SYNTHETIC" in meiyu.done(root, *command, **homeless).text
    for command in ("train", "issue"):
        ended = meiyu(root, command, **homeless)
        assert (ended.status, "is read-only" in ended.text) == (1, True)
    ended = meiyu(root, "demo", **homeless)
    assert (ended.status, "meiyu demo DIR" in ended.text) == (1, True), ended.text
    assert contents(root) == before


@pytest.mark.parametrize("pattern", ["models", "models/*/", "models/*/final-rain.*", "issued", "issued/*"])
def test_what_a_teammate_keeps_private_is_not_called_damaged_or_absent(meiyu, root, pattern):
    (path,) = root.glob(pattern)
    path.chmod(0)
    for command in [("forecast",) if "models" in pattern else ("verify", "--all"), ("doctor",)]:
        ended = meiyu(root, *command)
        assert (ended.status, "Ask its owner" in ended.text) == (1, True), ended.text
    path.chmod(0o700)


def test_a_damaged_model_is_named_and_the_advice_mends_it(meiyu, root):
    answer, whole = forecast(meiyu, root), weights(root)
    parts = [path for path in root.glob("models/**/*.*") if not path.name.startswith("fold")]
    assert len(parts) > 5
    for path in parts:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        shutil.rmtree(root / "results", ignore_errors=True)
        ended = meiyu(root, "doctor")
        assert (ended.status, path.name in ended.text, "meiyu train" in ended.text) == (1, True, True)
        # A forecast does not read every part.
        ended = meiyu(root, "forecast", "--json")
        assert (ended.status, path.name in ended.text) == (1, True) or forecast(meiyu, root) == answer
        assert meiyu(root, "status").status == 0
        path.write_bytes(content)
    for path in parts:
        path.write_bytes(b"")
    meiyu.done(root, "train")
    assert (damage(root), weights(root), leftovers(root)) == ([], whole, [])


@pytest.mark.parametrize("fault", ["cut", "edited", "renamed"])
def test_a_damaged_record_is_never_scored_and_stops_no_other_work(meiyu, root, tmp_path, fault):
    (path,) = Workspace(root).issued.files()
    text = path.read_text()
    if fault == "renamed":
        path = path.rename(path.with_name(path.name.replace(".v1.", ".v2.")))
    else:
        path.write_text(text[:100] if fault == "cut" else text.replace('"note": null', '"note": "x"'))
    for command in [("verify", "--start", "2020-05"), ("verify", "--all"), ("doctor",)]:
        ended = meiyu(root, *command)
        assert (ended.status, path.name in ended.text, "Restore" in ended.text) == (1, True, True), ended.text
    for command in [("status",), ("issue",), ("report", "--start", "2020-05", "-o", tmp_path / "a.json")]:
        meiyu.done(root, *command)
    assert path.name in json.loads((tmp_path / "a.json").read_text())["missing"]["issued"]


def test_a_lost_version_is_noticed(meiyu, root):
    meiyu.done(root, "issue", "--start", "2020-05")
    first, second = Workspace(root).issued.files()
    shutil.copy(second, second.with_stem(f"{second.stem} (copy)"))
    assert damage(root) == []
    first.unlink()
    assert f"{first.name} is gone" in meiyu(root, "doctor", "--json").text
