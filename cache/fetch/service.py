"""The Climate Data Store, through ECMWF's client, with each of its refusals put plainly."""

import logging
import re
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import requests

from ..errors import MeiyuError
from ..extras import install_command
from ..progress import Progress, Step
from .account import Account
from .tasks import Order
from .transfer import TIMEOUT, Unavailable, patiently, status_of

T = TypeVar("T")
# Another process on the account may have submitted a few jobs since ours.
_RECENT_JOBS = 10
_CLOCK_SKEW = 600


class TooLarge(MeiyuError):
    pass


class NoLicence(MeiyuError):
    def __init__(self, dataset: str, url: str) -> None:
        page = f"{url.removesuffix('/api')}/datasets/{dataset}?tab=download"
        super().__init__(f"You have not accepted the licence of {dataset}. Accept it at the foot of {page}")
        self.dataset = dataset


class Invalid(MeiyuError):
    pass


class Gone(MeiyuError):
    """The service no longer has the job or its result."""


class Service:
    def __init__(self, account: Account, notes: list[str], progress: Progress) -> None:
        try:
            from ecmwf.datastores import Client
        except ImportError:
            raise MeiyuError(
                f"The Climate Data Store needs its client. Install it with: {install_command('cds')}"
            ) from None
        self.account, self._notes, self._progress = account, notes, progress
        self._processes: dict[str, Any] = {}
        self._remotes: dict[str, Any] = {}
        with warnings.catch_warnings(action="ignore"):  # It warns if the notices cannot be had.
            # Left to itself, it retries for 17 hours and repeats a submission that may have arrived.
            options: dict[str, Any] = {"maximum_tries": 1, "log_callback": self._notice}
            self._client = Client(account.url, account.key, timeout=TIMEOUT, **options)

    def _notice(self, level: int, message: str) -> None:
        note = f"The Climate Data Store says: {self._plain(message)}"
        if level >= logging.WARNING and note not in self._notes:
            self._notes.append(note)

    def _plain(self, text: object) -> str:
        return " ".join(self.account.hide(str(text)).split())[:400].rstrip(".") + "."

    def _call(self, call: Callable[[], T], dataset: str) -> T:
        from ecmwf.datastores.processing import LinkError

        def checked() -> T:
            try:
                return call()
            except (KeyError, TypeError, AssertionError, LinkError, requests.JSONDecodeError):
                raise Unavailable(self._wrong_address) from None

        try:
            return patiently(checked, self.account.url, self._progress, reached=bool(self._processes))
        except requests.HTTPError as error:
            raise self._refusal(error, dataset) from None

    @property
    def _wrong_address(self) -> str:
        url = self.account.hide(self.account.url)
        return f"{url} does not answer as the Climate Data Store does. Check the url beside your key."

    def _refusal(self, error: requests.HTTPError, dataset: str) -> MeiyuError:
        status = status_of(error)
        said = self._plain(str(error).partition("\n")[2] or f"HTTP {status}")
        if status == 401:
            return Unavailable(
                f"The Climate Data Store did not accept the key in {self.account.origin}. Copy it again from"
                " your profile page."
            )
        if status == 403 and re.search(r"licen[cs]e", said, re.IGNORECASE):
            return NoLicence(dataset, self.account.url)
        if status == 403 and re.search(r"cost limit|too large", said, re.IGNORECASE):
            return TooLarge(
                "the request is too large even for one year of one field. Make the domain smaller."
            )
        if status in (404, 410):
            return Gone(f"the Climate Data Store no longer has it: {said} Run fetch again.")
        if status == 400:
            return Invalid(f"the Climate Data Store calls the selection impossible: {said}")
        return Unavailable(f"The Climate Data Store refused (HTTP {status}): {said}")

    def _process(self, dataset: str) -> Any:
        if dataset not in self._processes:
            try:
                self._processes[dataset] = self._call(lambda: self._client.get_process(dataset), dataset)
            except Gone:
                raise Unavailable(f"{self._wrong_address} It has no dataset {dataset}.") from None
        return self._processes[dataset]

    def offered(self, dataset: str, selection: dict[str, Any]) -> dict[str, list[str]]:
        """For each key that the selection leaves out, the values that exist with it."""
        self._progress(Step("Asking the Climate Data Store what exists", 0, 1))
        process = self._process(dataset)
        try:
            reply = self._call(lambda: process.apply_constraints(selection), dataset)
        except Invalid:  # It names a year or a centre that the dataset has never had.
            return {"system": [], "year": [], "month": []}
        return {key: list(map(str, values)) for key, values in reply.items() if isinstance(values, list)}

    def submit(self, order: Order, asked: float, maybe_sent: bool) -> str:
        """Returns the job's ID. If an earlier submission may have arrived, its job is looked for first."""
        process = self._process(order.dataset)

        def once() -> str:
            nonlocal maybe_sent
            if maybe_sent and (found := self._find(order, asked)):
                return found
            maybe_sent = True
            return process.submit(order.request).request_id

        return self._call(once, order.dataset)

    def _find(self, order: Order, asked: float) -> str | None:
        try:
            for job in self._client.get_jobs(limit=_RECENT_JOBS, sortby="-created").request_ids:
                remote = self._client.get_remote(job)
                if (
                    remote.collection_id == order.dataset
                    and _same(order.request, remote.request)
                    and remote.created_at.timestamp() > asked - _CLOCK_SKEW
                ):
                    return job
        except requests.HTTPError as error:
            if status_of(error) != 404:
                raise
        return None

    def status(self, job: str, dataset: str) -> str:
        if job not in self._remotes:
            self._remotes[job] = self._call(lambda: self._client.get_remote(job), dataset)
        return self._call(lambda: self._remotes[job].status, dataset)

    def result(self, job: str, dataset: str) -> tuple[str, int]:
        """Where a finished job's file is, and its size."""

        def located() -> tuple[str, int]:
            results = self._client.get_results(job)
            return results.location, results.content_length

        return self._call(located, dataset)

    def reason(self, job: str) -> str:
        """Why a job failed. The service tells it as the refusal of its results."""
        from ecmwf.datastores.processing import ProcessingFailedError

        try:
            self._client.get_results(job)
        except requests.HTTPError as error:
            return self._plain(str(error).partition("\n")[2] or "it gave no reason")
        except ProcessingFailedError as error:
            return self._plain(error)
        except requests.RequestException:
            pass
        return "it gave no reason."


def _same(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """The service may give back a single value as a list of one, and a number as text."""

    def spelled(value: Any) -> list[str]:
        return sorted(
            str(item).removesuffix(".0") for item in (value if isinstance(value, list) else [value])
        )

    return all(spelled(value) == spelled(theirs.get(key)) for key, value in ours.items())
