"""Plans a fetch, and carries it out."""

import datetime
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import requests

from ..atomic import explaining_writes, scratch
from ..errors import Cancelled, MeiyuError, UsageError
from ..months import Month
from ..progress import Progress, quiet
from ..workspace import Workspace
from . import era5, forecasts, noaa
from .account import find_account
from .jobs import Jobs
from .journal import Journal
from .service import NoLicence, Service
from .systems import chosen
from .tasks import Fetched, Link, Offered, Task, Wishes
from .transfer import Unavailable, download, status_of


def fetch(
    workspace: Workspace,
    *,
    starts: Sequence[Month] = (),
    systems: Sequence[str] | None = None,
    refresh: bool = False,
    dry_run: bool = False,
    monsoon: bool = False,
    account: bool = True,
    progress: Progress = quiet,
) -> Fetched:
    """Gets what the workspace lacks. One failure does not stop the rest: they are all in `failures`."""
    now = datetime.datetime.now(datetime.UTC)
    today = Month(now.year, now.month)
    chosen(systems)
    if not account and (starts or systems):
        raise UsageError("Forecasts need an account. Leave out --start and --systems, or --no-account.")
    if workspace.settings.synthetic:
        raise MeiyuError("This workspace is synthetic. For real data, make a new one with `meiyu init DIR`.")
    wishes = Wishes(
        tuple(dict.fromkeys(starts)) or (today,),
        tuple(systems) if systems else None,
        refresh,
        monsoon,
        account,
    )
    fetched = Fetched(dry_run)
    with nullcontext() if dry_run else workspace.lock("fetch", progress):
        workspace.refresh()
        journal = Journal(workspace.root)
        service = _plan(workspace, wishes, journal, today, fetched, progress)
        if not dry_run:
            jobs = service and Jobs(service, journal, refresh, fetched.notes, progress)
            _carry_out(workspace, jobs, journal, refresh, fetched, progress)
            journal.tidy()
    return fetched


def _plan(
    workspace: Workspace, wishes: Wishes, journal: Journal, today: Month, fetched: Fetched, progress: Progress
) -> Service | None:
    """Fills in the tasks: the forecasts first, since they are what the user is waiting for."""

    def from_the_store(offered: Offered) -> list[Task]:
        newest, hindcasts = forecasts.plan(workspace, wishes, offered, fetched)
        return [*newest, *era5.plan(workspace, wishes, offered, today), *hindcasts]

    service = None
    if wishes.account:
        try:
            service = Service(find_account(), fetched.notes, progress)
            fetched.tasks += from_the_store(service.offered)
        except Cancelled:
            raise
        except MeiyuError as error:
            if not fetched.dry_run:
                fetched.failures.append(str(error))
            else:
                fetched.notes[:] = [
                    str(error),
                    "So this plan is unchecked: it assumes each centre's newest system.",
                ]
                fetched.unpublished.clear()
                fetched.tasks += from_the_store(lambda dataset, selection: {})
    fetched.tasks += noaa.plan(workspace, wishes, journal, today, fetched.notes)
    return service


def _carry_out(
    workspace: Workspace,
    jobs: Jobs | None,
    journal: Journal,
    refresh: bool,
    fetched: Fetched,
    progress: Progress,
) -> None:
    closed: set[str | None] = set()  # Hosts and datasets that would refuse again.
    for number, task in enumerate(fetched.tasks, 1):
        label = f"{number} of {len(fetched.tasks)}, {task}"
        service = urlsplit(task.link.url).netloc if task.link else None
        if closed & {service, *(order.dataset for order in task.orders)}:
            task.state = "postponed"
            continue
        try:
            if task.link:
                _get_link(workspace, task, task.link, journal, refresh, label, progress)
            elif jobs:
                files = [path for order in task.orders for path in jobs.get(order, label)]
                _deliver(workspace, task, files, journal, progress)
        except Cancelled:
            raise
        except MeiyuError as error:
            task.state = "failed"
            if isinstance(error, NoLicence):
                closed.add(error.dataset)
            elif isinstance(error, Unavailable):
                closed.add(service)
            fetched.failures.append(
                str(error) if isinstance(error, NoLicence | Unavailable) else f"{task}: {error}"
            )


def _deliver(
    workspace: Workspace, task: Task, files: list[Path], journal: Journal, progress: Progress
) -> None:
    # If they cannot be added, the next run downloads the same jobs' results again.
    for path in files:
        journal.jobs[path.stem].state = "delivered"
    journal.save()
    _add(workspace, task, files, None, progress)
    journal.forget(path.stem for path in files)


def _get_link(
    workspace: Workspace,
    task: Task,
    link: Link,
    journal: Journal,
    refresh: bool,
    label: str,
    progress: Progress,
) -> None:
    stamps = {journal.stamp(task.source, variable) for variable in task.variables}
    held = set(task.variables) <= set(workspace.variables(task.role, task.source))
    since = stamps.pop() if held and len(stamps) == 1 and not refresh else None
    with explaining_writes(journal.folder):
        journal.folder.mkdir(exist_ok=True)
        with scratch(journal.folder) as folder:
            path = folder / link.url.rpartition("/")[2]
            try:
                modified = download(link.url, path, f"{label}: downloading", progress, since=since)
            except requests.HTTPError as error:
                raise MeiyuError(
                    f"{link.url} gives HTTP {status_of(error)}. If NOAA has moved the file, download it"
                    " by hand and use `meiyu add`."
                ) from None
            task.state = "unchanged"
            if modified is not None:
                # First, so that a run killed just after adding still knows the data for its own.
                journal.set_stamp(task.source, task.variables, "")
                for variable in link.picks:
                    _add(workspace, task, [path], variable, progress)
                journal.set_stamp(task.source, task.variables, modified)


def _add(
    workspace: Workspace, task: Task, files: list[Path], variable: str | None, progress: Progress
) -> None:
    task.received = sum(path.stat().st_size for path in files)
    added = workspace.add(
        files,
        task.role,
        source=task.source,
        variable=variable,
        replace=task.replace,
        other_members="drop" if task.replace else None,
        whole=task.whole,
        progress=progress,
    )
    task.state = "added" if added.changed or task.state == "added" else "unchanged"
