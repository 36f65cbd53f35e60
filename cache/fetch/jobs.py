"""Sees one request at a time through the queue and onto the disk, picking up where a past run stopped."""

import time
from pathlib import Path

import requests

from ..errors import MeiyuError
from ..progress import Progress
from .journal import Job, Journal
from .service import Gone, Invalid, NoLicence, Service, TooLarge
from .tasks import Order
from .transfer import Unavailable, download, status_of, wait

FIRST_POLL = 0.1
_SLOWEST_POLL = 30
# Repeated bad requests can get an account disabled, and a scheduler may run fetch every hour.
_REST_AFTER_FAILURE = 86400


class Jobs:
    def __init__(
        self, service: Service, journal: Journal, refresh: bool, notes: list[str], progress: Progress
    ) -> None:
        self._service, self._journal, self._refresh = service, journal, refresh
        self._notes, self._progress = notes, progress
        self._too_large: dict[str, int] = {}

    def get(self, order: Order, label: str) -> list[Path]:
        """The order's files: several, if it had to be split."""
        halves = order.halves()
        if (
            not halves
            or order.name in self._journal.jobs
            or order.size < self._too_large.get(order.dataset, 1e99)
        ):
            try:
                return [self._get_whole(order, label)]
            except TooLarge:
                if not halves:
                    raise
                if not self._too_large:
                    self._notes.append(
                        "A request was too large for the service's cost limits, so it was split."
                    )
                self._too_large[order.dataset] = order.size
        return [path for half in halves for path in self.get(half, label)]

    def _get_whole(self, order: Order, label: str) -> Path:
        job = self._journal.jobs.get(order.name)
        if (
            job
            and job.state == "failed"
            and not self._refresh
            and time.time() - job.asked < _REST_AFTER_FAILURE
        ):
            raise MeiyuError(
                f"{job.reason} It is not asked for again within a day, unless you add --refresh."
            )
        if job and (job.state == "failed" or (self._refresh and not (job.refresh and job.state == "open"))):
            self._journal.forget([order.name])
        for last_try in (False, True):
            try:
                return self._see_through(order, label)
            except Gone:
                self._journal.forget([order.name])
                if not last_try:
                    self._notes.append(f"The result for {label} had expired, so it was asked for again.")
        raise MeiyuError("its result expired twice before it could be downloaded. Run fetch again later.")

    def _see_through(self, order: Order, label: str) -> Path:
        job_id = self._submitted(order)
        job, path = self._journal.jobs[order.name], self._journal.file_of(order.name)
        if path.exists() and path.stat().st_size == job.size:
            return path
        pause = FIRST_POLL
        while (status := self._service.status(job_id, order.dataset)) in ("accepted", "running"):
            wait(pause, f"{label}: {'queued' if status == 'accepted' else 'being prepared'}", self._progress)
            pause = min(pause * 2, _SLOWEST_POLL)
        if status == "failed":
            reason = self._service.reason(job_id)
            kind = (
                "has no data for it" if "no data" in reason.lower() or "NoData" in reason else "failed at it"
            )
            raise self._failed(order, f"the Climate Data Store {kind}: {reason}")
        if status != "successful":
            reason = self._service.reason(job_id)
            self._journal.forget([order.name])
            if status == "rejected":
                raise Unavailable(
                    f"The Climate Data Store rejected the job for {label}, as it does when your queue is"
                    f" full: {reason} Run fetch again when your other requests have finished."
                )
            raise MeiyuError(f"its job was {status} at the Climate Data Store. Run fetch to ask again.")
        url, job.size = self._service.result(job_id, order.dataset)
        self._journal.save()
        try:
            download(url, path, f"{label}: downloading", self._progress, size=job.size)
        except requests.HTTPError as error:
            if status_of(error) in (403, 404, 410):
                raise Gone from None
            raise MeiyuError(
                f"its download was refused (HTTP {status_of(error)}). Run fetch again."
            ) from None
        return path

    def _submitted(self, order: Order) -> str:
        known = self._journal.jobs.get(order.name)
        job = known or Job(asked=time.time(), refresh=self._refresh)
        if job.id is None:
            # Written first, so that a run killed before the service answers knows to look for its job.
            self._journal.file_of(order.name).unlink(missing_ok=True)
            self._journal.jobs[order.name] = job
            self._journal.save()
            try:
                job.id = self._service.submit(order, job.asked, maybe_sent=known is not None)
            except (TooLarge, NoLicence):
                self._journal.forget([order.name])
                raise
            except Invalid as error:
                raise self._failed(order, str(error)) from None
            self._journal.save()
        return job.id

    def _failed(self, order: Order, reason: str) -> MeiyuError:
        self._journal.jobs[order.name] = Job(asked=time.time(), state="failed", reason=reason)
        self._journal.save()
        return MeiyuError(reason)
