"""`fetch`, with the real client, against the loopback server."""

import re

import pytest
from support.fetching import duplicates, empty_workspace, leftovers, store  # noqa: F401
from support.fields import field, save

from meiyu.cache.errors import Cancelled, UsageError
from meiyu.cache.fetch.orders import area
from meiyu.cache.fetch.run import fetch
from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace

MAY = Month(2025, 5)


@pytest.fixture
def server(request):
    """With two hindcast years and ERA5 only from 2024, so that a fetch is quick."""
    server = request.getfixturevalue("store")
    request.getfixturevalue("monkeypatch").setattr("meiyu.cache.fetch.era5._FIRST_YEAR", 2024)
    for dataset, blocks in server.constraints.items():
        for block in blocks if dataset.startswith("seasonal") else ():
            block["year"] = [year for year in block["year"] if year >= "2015"]
    return server


@pytest.fixture
def workspace(tmp_path):
    return empty_workspace(tmp_path / "workspace", climatology=(2024, 2024))


def get(workspace, systems=("ecmwf",), **options):
    return fetch(workspace, starts=[MAY], systems=systems, **options)


def z500(workspace):
    return workspace.peek(
        "z500", "forecast", month=MAY.plus(1), at=(30.5, 110.5), start=MAY, source="ecmwf-51"
    ).value


def states(fetched):
    return {str(task): task.state for task in fetched.tasks}


def test_an_empty_workspace_gets_everything_once_and_the_forecast_first(server, workspace):
    fetched = get(workspace, systems=None)
    assert not fetched.failures
    assert list(states(fetched).items()) == [
        (name, "added")
        for name in (
            *("ecmwf-51 May 2025", "ukmo-604 May 2025", "era5 2024-2025"),
            *("ecmwf-51 May 2015-2016", "ukmo-604 May 2015-2016", "precl all years", "psl all years"),
        )
    ]
    assert "dwd 2025-05" in fetched.unpublished
    assert "cmcc-35 is left out: it offers no z500." in fetched.notes
    assert workspace.starts("ukmo-604") == [Month(2015, 5), Month(2016, 5), MAY]
    assert workspace.variables("forecast", "ecmwf-51", MAY) == ["msl", "tp", "z500"]
    assert workspace.holdings("reanalysis")[0].months[-1] == Month(2025, 4)
    assert z500(workspace) == pytest.approx(5812, abs=50)
    assert not leftovers(workspace.root)

    jobs, before = len(server.jobs), workspace.fingerprint()
    assert set(states(get(workspace, systems=None)).values()) == {"unchanged"}
    assert (len(server.jobs), workspace.fingerprint()) == (jobs, before)


def test_the_key_is_neither_shown_nor_stored(server, workspace, monkeypatch):
    key = server.environment["CDSAPI_KEY"]
    server.endings = [("failed", f"Traceback: token {key}")]
    said = repr(get(workspace))
    monkeypatch.setenv("CDSAPI_KEY", key[::-1])
    refused = get(workspace)
    assert refused.failures == [
        "The Climate Data Store did not accept the key in CDSAPI_KEY. Copy it again from your profile page."
    ]
    assert key not in said
    assert not any(key.encode() in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


def test_a_dry_run_lists_sizes_and_changes_nothing(server, workspace):
    planned = get(workspace, dry_run=True)
    assert not server.jobs and "noaa" not in server.calls and not (workspace.root / "downloads").exists()
    fetched = get(workspace)
    assert [order.request for task in planned.tasks for order in task.orders] == server.requests
    # The server has 2 members where the estimate has 51.
    assert planned.tasks[0].size * 2 / 51 == pytest.approx(fetched.tasks[0].received, rel=0.2)


def test_without_a_key_a_dry_run_is_unchecked_and_a_real_one_gets_what_it_can(server, workspace, monkeypatch):
    monkeypatch.delenv("CDSAPI_KEY")
    planned = get(workspace, dry_run=True)
    assert str(planned.tasks[0]) == "ecmwf-51 May 2025" and "unchecked" in planned.notes[1]
    fetched = get(workspace)
    assert "~/.cdsapirc" in fetched.failures[0]
    assert states(fetched) == {"precl all years": "added", "psl all years": "added"}


def test_without_an_account_the_reanalysis_is_ncep(server, workspace):
    assert not fetch(workspace, account=False).failures
    assert workspace.variables("reanalysis", "ncep-r1") == ["msl", "z200", "z50", "z500", "z850"]
    assert "constraints" not in server.calls
    assert not any(task.source == "era5" for task in get(workspace, dry_run=True).tasks)


def test_refresh_takes_a_reissued_month(server, workspace):
    get(workspace)
    before, server.revision = z500(workspace), 1
    get(workspace)
    assert z500(workspace) == before
    assert states(get(workspace, refresh=True))["ecmwf-51 May 2025"] == "added"
    assert z500(workspace) != before


def test_the_users_own_rain_is_left_alone_until_the_monsoon_needs_a_grid(server, workspace, tmp_path):
    (tmp_path / "rain.csv").write_text("station,lat,lon,year,month,rain\na,30,110,2001,1,50\n")
    workspace.add(tmp_path / "rain.csv", "observed")
    get(workspace)
    assert workspace.sources("observed") == ["stations"]

    assert not get(workspace, monsoon=True).failures
    assert workspace.source_for("observed", "tp", "monsoon") == "gpcp"
    widths = {(h.role, h.variable): h.extent[3] - h.extent[2] for h in workspace.holdings() if h.extent}
    assert all(widths[role, name] >= 350 for role in ("reanalysis", "forecast") for name in ("z500", "sst"))
    jobs = len(server.jobs)
    get(workspace, monsoon=True)
    assert len(server.jobs) == jobs


def planned(workspace, **options):
    """Each forecast request's system and variable, with whether it is for the globe, and its years."""
    found = {}
    for task in get(workspace, dry_run=True, **options).tasks:
        for name in task.variables if task.role == "forecast" else ():
            years = {year for order in task.orders for year in order.request["year"]}
            found.setdefault((task.source, name, task.whole), set()).update(years)
    return found


def test_the_settings_say_what_is_fetched_for_the_globe(server, tmp_path):
    monsoon = {"system": "UKMO-604", "system_fields": ("t2m", "msl"), "fields": ("sst",)}
    workspace = empty_workspace(tmp_path, monsoon=monsoon, whole_forecasts=("z500",))
    assert {key[:2] for key in planned(workspace, systems=("ecmwf", "ukmo"), monsoon=True) if key[2]} == {
        ("ecmwf-51", "z500"),
        *(("ukmo-604", name) for name in ("z500", "msl", "t2m", "tp")),
    }
    fetched = get(workspace, dry_run=True, monsoon=True)
    assert "ukmo-604, is not among these" in fetched.notes[-1]
    era5 = {name for task in fetched.tasks if task.source == "era5" for name in task.variables}
    assert era5 == {"z500", "msl", "sst", "u850", "v850"}


def test_a_field_with_a_short_record_costs_the_predictors_no_hindcast(server, workspace):
    blocks = server.constraints["seasonal-monthly-single-levels"]
    blocks.append(blocks[0] | {"variable": ["soil_temperature_level_1"], "year": ["2025"]})
    years = planned(workspace, monsoon=True)
    assert years["ecmwf-51", "stl1", True] == {"2025"}
    assert years["ecmwf-51", "z500", True] == {"2015", "2016", "2025"}


def test_noaa_never_replaces_what_the_user_added_under_its_name(server, workspace, tmp_path):
    own = field("z200", "gpm", first="2000-01", base=12000, lats=[22.5, 24.5], lons=[100.5, 102.5])
    workspace.add(save(tmp_path / "own.nc", own), "reanalysis", source="ncep-r1")
    for _ in range(2):
        fetched = fetch(workspace, account=False)
        assert not fetched.failures and not any("z200" in task.variables for task in fetched.tasks)
    (workspace.root / "downloads/journal.json").unlink()
    fetched = fetch(workspace, account=False)
    assert (fetched.tasks, "precl ends in 2025-04. It is left as it is" in str(fetched.notes)) == ([], True)


def test_a_missing_licence_is_named_once_and_not_tried_again(server, workspace):
    server.unlicensed = {"seasonal-monthly-single-levels"}
    fetched = get(workspace, systems=("ecmwf", "ukmo"))
    [failure] = fetched.failures
    assert "licence of seasonal-monthly-single-levels" in failure
    assert states(fetched)["ukmo-604 May 2025"] == "postponed"
    assert states(fetched)["era5 2024-2025"] == "added"


def test_a_request_that_is_too_large_is_split(server, workspace):
    server.most_years = 1
    assert not get(workspace).failures
    assert len(workspace.starts("ecmwf-51")) == 3


def test_a_failure_for_lack_of_data_is_not_retried(server, workspace):
    server.endings = [("failed", "MarsNoDataError: MARS returned no data")]
    assert "has no data for it" in get(workspace).failures[0]
    jobs = len(server.jobs)
    assert "--refresh" in get(workspace).failures[0]
    assert len(server.jobs) == jobs
    assert not get(workspace, refresh=True).failures


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"most_years": 0}, "too large even for one year"),
        (
            {"faults": {"submit": [(400, {"title": "invalid request"})]}},
            "selection impossible: invalid request",
        ),
        ({"endings": [("rejected", "Too many queued requests")]}, "queue is full: .*Too many queued"),
        ({"endings": [("dismissed", "")]}, "job was dismissed"),
        ({"faults": {"results": [(404, {"title": "expired"})] * 2}}, "expired twice"),
        ({"faults": {"submit": [(429, {}, {"Retry-After": 3600})]}}, "limiting the rate.*in 61 min"),
        ({"faults": {"poll": [(503, b"")] * 3}}, "fault of its own"),
        ({"faults": {"constraints": [(200, b"<html>")]}}, "does not answer as the Climate Data Store does"),
        ({"faults": {"noaa": [(404, b"")]}}, "HTTP 404.*by hand"),
        ({"faults": {"noaa": [(200, b"<html>Down</html>")]}}, "web page"),
    ],
)
def test_each_failure_has_its_own_message(server, workspace, change, message):
    vars(server).update(change)
    assert re.search(message, get(workspace).failures[0])


@pytest.mark.parametrize(
    ("faults", "extra_jobs"),
    [
        ({"submit": [(429, {}, {"Retry-After": 0.05})]}, 0),
        ({"submitted": [(502, b"")]}, 0),
        ({"poll": [(500, b"")]}, 0),
        ({"download": [(200, b"GRIB", {"Content-Length": 9999})]}, 0),
        ({"results": [(404, {"title": "expired"})]}, 1),
        ({"download": [(404, b"")]}, 1),
    ],
)
def test_passing_trouble_is_waited_out(server, workspace, faults, extra_jobs):
    server.faults = faults
    assert not get(workspace).failures
    assert duplicates(server) == extra_jobs


def test_an_offline_machine_is_told_so(server, workspace):
    server.shutdown()
    server.server_close()
    assert all("login node" in failure for failure in get(workspace).failures)
    assert not workspace.holdings()


@pytest.mark.parametrize("label", ["queued", "downloading", "Reading"])
def test_a_cancelled_fetch_resumes_its_job(server, workspace, label):
    def cancel(step):
        if label in step.label:
            raise Cancelled

    with pytest.raises(Cancelled):
        get(workspace, progress=cancel)
    for path in (workspace.root / "downloads").glob("*.grib"):
        path.write_bytes(path.read_bytes()[:1000])
    assert not get(workspace).failures
    assert not duplicates(server)
    assert ("range" in server.calls) == (label != "queued")


def test_a_damaged_journal_costs_nothing_but_time(server, workspace):
    (workspace.root / "downloads").mkdir()
    (workspace.root / "downloads/journal.json").write_text("{")
    assert not get(workspace).failures


def test_the_newest_version_is_taken_unless_one_is_named(server, workspace):
    def first(*systems):
        return fetch(workspace, starts=[Month(2016, 5)], systems=systems, dry_run=True).tasks[0].source

    assert (first("ecmwf"), first("ECMWF-5")) == ("ecmwf-51", "ecmwf-5")
    with pytest.raises(UsageError, match="'nasa' is not a system"):
        first("nasa")


def test_the_papers_predictors_take_four_requests_and_no_spare_field(server, tmp_path):
    [forecast, *_] = get(Workspace.create(tmp_path / "paper", Settings()), dry_run=True).tasks
    fields = [
        len(order.request["variable"]) * len(order.request.get("pressure_level", [0]))
        for order in forecast.orders
    ]
    assert (len(fields), sum(fields)) == (4, 14)


@pytest.mark.parametrize(
    ("domain", "expected"),
    [
        ((-3.5, 59.5, 64.5, 159.5), [62.5, 61.5, -6.5, 162.5]),
        ((0, 20, 340, 380), [22.5, -22.5, -2.5, 22.5]),
        ((60, 90, 170, 200), [89.5, 167.5, 57.5, 202.5]),
        ((-10, 10, 0, 359), None),
    ],
)
def test_the_area_holds_the_domain_on_half_degrees(domain, expected):
    assert area(domain) == expected
