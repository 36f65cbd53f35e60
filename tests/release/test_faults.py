"""Full disks, permissions, rival writers and damage, met by the commands that train, issue and report."""

import json
import os
import shutil
from functools import partial

import pytest
from support.app import story, using
from support.fetching import duplicates, empty_workspace, store  # noqa: F401
from support.fields import contents, field, save
from support.stored import damage, held, leftovers, weights

from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.tui.app import MeiyuApp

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
    models, mixed = Workspace(root).models, weights(root)
    seed = models.card(models.current())["training"]["seed"]
    shutil.rmtree(models.folder)
    meiyu.done(root, "train", "--seed", seed)
    assert weights(root) == mixed


def test_issuers_at_once_each_get_a_version(meiyu, root):
    endings = meiyu.together(root, *(("issue", "--note", note) for note in "abcd"))
    assert [ended.status for ended in endings] == [0] * 4
    issued, name = Workspace(root).issued, "JJA-2021_from-2021-05"
    assert sorted(issued.read(name, version)["note"] for version in issued.versions(name)) == list("abcd")


def test_data_that_arrive_during_training_and_issuing_spoil_neither(meiyu, root, tmp_path):
    sst = save(tmp_path / "sst.nc", field("sst"))
    endings = meiyu.together(root, ("train", "--seed", "1"), ("add", sst, "--as", "reanalysis"), ("issue",))
    assert [ended.status for ended in endings] == [0, 0, 0]
    workspace = Workspace(root)
    assert (workspace.variables("reanalysis", "reanalysis"), len(workspace.issued.files())) == (["sst"], 2)
    assert (damage(root), leftovers(root)) == ([], [])


@story
async def test_the_open_app_follows_another_process_that_adds_and_trains(meiyu, root, tmp_path):
    def said(bench):
        return f"{bench.forecast(bench.case()).regions['central-china'].normal_mm:.0f} mm"

    rain = Workspace(root).read("observed", "tp", "gauges")
    wetter = save(tmp_path / "wetter.nc", (rain * 2).assign_attrs(rain.attrs).drop_vars("months"))
    async with using(MeiyuApp(root)) as user:
        await user.press("2")
        await user.sees(before := said(Workbench(root)))
        meiyu.done(root, "add", wetter, "--as", "observed", "--source", "gauges", "--replace")
        meiyu.done(root, "train")
        after = said(Workbench(root))
        await user.until(lambda: after in user.screen, seconds=120)
        assert before not in user.screen


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_teammate_can_do_everything_in_a_workspace_that_the_group_may_write(meiyu, root, tmp_path):
    meiyu.done(root, "forecast")
    for path in (root, *root.rglob("*")):
        path.chmod(0o2775 if path.is_dir() else 0o664)
        os.chown(path, 4242, os.getgid())
    sst = save(tmp_path / "sst.nc", field("sst"))
    for command in [
        ("forecast",),
        ("add", sst, "--as", "reanalysis"),
        ("region", "coast", "--box", "20,30,110,120"),
        ("train", "--seed", "1"),
        ("issue", "--start", "2020-05"),
        ("doctor", "--repair"),
    ]:
        meiyu.done(root, *command)
    assert (damage(root), leftovers(root)) == ([], [])


def test_a_fetch_onto_a_full_or_read_only_disk_loses_nothing(meiyu, request, tmp_path):
    server, root = request.getfixturevalue("store"), empty_workspace(tmp_path / "fetching").root
    fetch = partial(meiyu, root, "fetch", "--start", "2025-05", "--systems", "ecmwf")
    for full in ({"file_size": 0}, {"file_size": 3000}, {"quota": 2}, {"quota": 12}):
        ended = fetch(environment=server.environment, **full)
        assert (ended.status, "Free some space" in ended.text) == (1, True), ended.text
        assert damage(root) == []
    root.chmod(0o555)
    assert "is read-only" in fetch(environment=server.environment).text
    root.chmod(0o755)
    assert fetch(environment=server.environment).status == 0
    assert (len(Workspace(root).starts("ecmwf-51")), duplicates(server), leftovers(root)) == (25, 0, [])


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
    for path in (second, first):
        path.unlink()
        assert f"{path.name} is gone" in meiyu(root, "doctor", "--json").text
        ended = meiyu(root, "verify", "--start", "2020-05")
        assert (ended.status, second.name in ended.text) == (1, True)
