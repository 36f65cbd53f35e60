"""The commands that need no model, and how commands end."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support.commands import meiyu, meiyu_json

from meiyu.cache.progress import Step
from meiyu.cache.workspace import Workspace
from meiyu.tui.cli import commands, progress

COMMANDS = typer.main.get_command(commands.app).commands
MEIYU = [sys.executable, "-m", "meiyu.tui.cli"]


@pytest.fixture
def south(tmp_path):
    """Two stations in the southern and western hemispheres, with one gap."""
    root, table = tmp_path / "south", tmp_path / "rain.csv"
    rows = [f"007,-12,-50,2001,{month},{10 * month}" for month in (6, 7, 8)]
    rows += ["008,-20,-45,2001,6,5", "008,-20,-45,2001,8,7"]
    table.write_text("\n".join(["station,lat,lon,year,month,precip_mm", *rows]))
    assert meiyu("init", root, "--domain", "-30,0,-60,-40", "--region", "a=b=-15,-10,-55,-45").status == 0
    assert "Added as observed" in meiyu("-w", root, "add", table, "--as", "observed").out
    return root


def test_init_keeps_every_option(tmp_path):
    options = (
        "--domain=-5,60,62.5,160 --resolution 2.5 --predictors z500,msl --climatology 1981-2010 --season DJF"
    )
    meiyu_json("init", tmp_path / "w", *options.split(), "--region", "b=1,2,70,80", "--region", "a=3,4,70,80")
    settings = Workspace.open(tmp_path / "w").settings
    assert (settings.domain, settings.resolution) == ((-5, 60, 62.5, 160), 2.5)
    assert (settings.predictors, settings.climatology, settings.season) == (
        ("z500", "msl"),
        (1981, 2010),
        "DJF",
    )
    assert list(settings.regions) == ["b", "a"]


@pytest.mark.parametrize(
    "options",
    ["--domain 1,2,3", "--domain a,b,c,d", "--domain 0,nan,0,9", "--region 1,2,3,4", "--season JXA",
     "--climatology 2010-1981", "--predictors ,", "--resolution 0", "--region a=1,2,3,4 --region a=1,2,3,5"],
)  # fmt: skip
def test_a_wrong_init_makes_nothing(tmp_path, options):
    ran = meiyu("init", tmp_path / "w", *options.split())
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("Error: ")
    assert not (tmp_path / "w").exists()


def test_peek_takes_negative_places_seasons_and_gaps(south):
    peek = ("-w", south, "peek", "tp", "--as", "observed")
    found = meiyu_json(*peek, "--month", "2001-07", "--at", "-12.1,-50")
    assert (found["value"], found["units"], found["station"]) == (70, "mm", "007")
    assert meiyu_json(*peek, "--season", "JJA", "--year", "2001", "--station", "007")["value"] == 210
    assert meiyu_json(*peek, "--month", "2001-07", "--station", "008")["value"] is None
    assert meiyu(*peek, "--month", "2001-07", "--station", "008").out.startswith("missing")


def test_adding_again_changes_nothing(south):
    assert meiyu_json("-w", south, "add", south.parent / "rain.csv", "--as", "observed")["changed"] is False


def test_the_workspace_is_the_option_then_the_variable_then_a_parent(south, tmp_path, monkeypatch):
    meiyu("init", tmp_path / "other")
    (south / "deep").mkdir()
    monkeypatch.chdir(south / "deep")
    assert meiyu_json("status")["root"] == str(south)
    monkeypatch.setenv("MEIYU_WORKSPACE", str(tmp_path / "other"))
    assert meiyu_json("status")["root"] == str(tmp_path / "other")
    assert meiyu_json("-w", south, "status")["root"] == str(south)
    assert meiyu_json("status", "-w", south)["root"] == str(south)
    assert meiyu_json("status", f"--workspace={south}")["root"] == str(south)
    assert f"meiyu -w {south} add" in meiyu("-w", south, "status").text.replace(" \\", "")


def test_next_steps_can_be_pasted_however_long_the_path(tmp_path):
    root = tmp_path / ("long" * 25)
    for ran in (meiyu("init", root), meiyu("-w", root, "status")):
        assert f"  meiyu -w {root} \\\n    add " in ran.out


def test_regions_are_boxes_stations_or_polygons(south):
    ring = [[-55, -15], [-45, -15], [-50, -5], [-55, -15]]
    feature = {
        "type": "Feature",
        "properties": {"name": "[b]basin"},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    (south.parent / "basins.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [feature]})
    )
    meiyu_json("-w", south, "region", "box", "--box", "-21,-19,-46,-44", "--by-area")
    meiyu_json("-w", south, "region", "pair", "--stations", "007,008")
    assert meiyu_json("-w", south, "region", "--geojson", south.parent / "basins.geojson")["added"] == [
        "[b]basin"
    ]
    regions = meiyu_json("-w", south, "region")["regions"]
    assert (regions["box"]["box"], regions["box"]["weight"]) == ([-21, -19, -46, -44], "area")
    assert regions["pair"]["stations"] == ["007", "008"]
    assert "[b]basin" in meiyu("-w", south, "region").out


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "长江"), ("latin-1", "????")])
def test_names_line_up_in_a_locale_that_is_not_utf8(south, encoding, name):
    meiyu_json("-w", south, "region", "长江", "--box", "-21,-19,-46,-44")
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    out = subprocess.run([*MEIYU, "-w", south, "region"], env=environment, capture_output=True).stdout
    assert name.encode(encoding) in out
    assert out.replace(name.encode(encoding), b"").isascii()
    assert len({line.index(b"equal") for line in out.splitlines() if b"equal" in line}) == 1


def test_doctor_fails_on_damage_and_names_the_file(south):
    assert meiyu_json("-w", south, "doctor")["ok"] is True
    cached = next(south.rglob("*.nc"))
    cached.chmod(0o644)
    cached.write_bytes(cached.read_bytes()[:-9])
    ran = meiyu("-w", south, "doctor", "--json")
    assert (ran.status, json.loads(ran.out)["ok"]) == (1, False)
    assert cached.name in ran.err


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("add nowhere.nc --as reanalysis", 1, "nowhere.nc"),
        ("add x.nc --as nonsense", 2, "nonsense"),
        ("add x.nc", 2, "--as"),
        ("peek tp --as observed --month July --station 007", 2, "YYYY-MM"),
        ("peek tp --as observed --month 2001-07 --at 30", 2, "LAT,LON"),
        ("forecast --year 2001", 1, "meiyu"),
        ("forecast --year 2001 --start 2001-05", 2, "not both"),
        ("forecast --start May", 2, "YYYY-MM"),
        ("forecast --model best", 2, "best"),
        ("explain --start 2001-04,2001-05", 2, "one start"),
        ("analogues --years 2001", 2, "--years"),
        ("skill --start-month 13", 2, "--start-month"),
        ("perturb --masks 0", 2, "--masks"),
        ("whatif --scale z500", 2, "PREDICTOR=FACTOR"),
        ("whatif --scale z500=nan", 2, "PREDICTOR=FACTOR"),
        ("verify --all --year 2001", 2, "--all"),
        ("report -o report.docx", 2, "html"),
        ("region lonely", 2, "--box"),
        ("region x --stations -15,-10,-55,-45", 1, "no station '-15'"),
        ("train", 1, "meiyu"),
        ("forcast", 2, "forecast"),
    ],
)
def test_bad_input_gets_one_message_on_stderr(south, command, status, cause):
    ran = meiyu("-w", south, *command.split())
    assert (ran.status, ran.out) == (status, "")
    assert cause in ran.err
    assert "fault in meiyu" not in ran.err


def test_no_workspace_and_no_terminal_say_what_to_do(south, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "meiyu init" in meiyu("status").err
    done = subprocess.run([*MEIYU, "-w", south], capture_output=True, text=True)
    assert (done.returncode, "needs a terminal" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (
            OSError(errno.ENOSPC, "No space left on device", "/a/\x1b[2Jb"),
            "No space left on device: /a/?[2Jb",
        ),
        (KeyboardInterrupt(), "Interrupted"),
        (MemoryError(), "Out of memory"),
        (UnicodeEncodeError("utf-8", "\udce9", 0, 1, "surrogates not allowed"), "Set LANG"),
        (KeyError("x"), "fault in meiyu"),
    ],
)
def test_no_failure_is_a_traceback(south, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.delenv("MEIYU_TRACEBACK", raising=False)
    monkeypatch.setattr(Workspace, "refresh", fail)
    ran = meiyu("-w", south, "status")
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert words in ran.err


def test_a_closed_pipe_is_silent_and_a_full_stdout_is_one_message(south):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MEIYU, "-w", south, "status"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
    if Path("/dev/full").exists():
        with Path("/dev/full").open("w") as full:
            done = subprocess.run([*MEIYU, "-w", south, "status"], stdout=full, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


@pytest.mark.parametrize("redirect", ["2>&-", "2>/dev/full"])
def test_a_closed_or_full_log_leaves_the_result_and_the_status_alone(south, redirect):
    command = [
        "sh",
        "-c",
        f'"$@" {redirect}',
        "sh",
        *MEIYU,
        "-w",
        south,
        "verdict",
        "--year",
        "1",
        "--start",
        "1",
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (2, b"")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_the_manual_has_every_option(name):
    ran = meiyu(name, "--help")
    assert (ran.status, "Example" in ran.out, ran.out.isascii()) == (0, True, True)
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    assert f"`{name}" in manual
    if name not in ("fetch", "monsoon"):  # They have pages of their own.
        assert not [
            each.opts
            for each in COMMANDS[name].params
            if each.opts[0][0] == "-" and each.opts[0] not in manual
        ]


def test_help_version_and_completion_load_nothing_heavy():
    code = (
        "import sys; from meiyu.tui.cli.commands import run; run(['--version']); run(['forecast', '--help']);"
        "print({'numpy', 'xarray', 'torch', 'textual', 'rich'} & set(sys.modules))"
    )
    lines = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.splitlines()
    assert lines[0].startswith("meiyu 0.")
    assert lines[-1] == "set()"
    asking = {"_MEIYU_COMPLETE": "complete_bash", "COMP_WORDS": "meiyu explain --method g", "COMP_CWORD": "3"}
    assert subprocess.run(MEIYU, env=os.environ | asking, capture_output=True, text=True).stdout.split() == [
        "gig"
    ]


def test_matplotlib_is_quiet_with_no_home_and_dask_is_left_unloaded(tmp_path):
    (tmp_path / "file").touch()
    homeless = os.environ | {"MPLCONFIGDIR": str(tmp_path / "file" / "home"), "TMPDIR": str(tmp_path)}
    code = (
        "import sys; from meiyu.tui.cli import _settle; _settle(['report']);"
        "import matplotlib, xarray; matplotlib.get_cachedir(); xarray.DataArray([1.0]).mean();"
        "print('dask.array' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], env=homeless, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n", "")


def test_a_batch_log_gets_few_plain_lines_with_the_time_left(capsys):
    now = [0.0]
    watch = progress.Watch(progress.log_line, log=True, clock=lambda: now[0])
    for done in range(500, 1001):  # Resumed half way, at five steps a second.
        watch(Step("Training", done, 1000))
        now[0] += 0.2
    lines = capsys.readouterr().err.splitlines()
    assert 5 < len(lines) < 30
    assert lines[1] == "Training: 52%, about 95 s left"
