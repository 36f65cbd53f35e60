"""Calls over the network that wait out passing trouble, and can be cancelled meanwhile."""

import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import requests

from ..atomic import explaining_writes
from ..errors import MeiyuError
from ..progress import Progress, Step

T = TypeVar("T")
TIMEOUT = (20, 120)
PAUSES = (1, 3, 10, 30)
_LONGEST_WAIT = 900
_BUSY = (408, 500, 502, 503, 504)


class Unavailable(MeiyuError):
    """No further request to the same service would fare better just now."""


def wait(seconds: float, label: str, progress: Progress) -> None:
    end = time.monotonic() + seconds
    while True:
        progress(Step(label, 0, 1))
        if (left := end - time.monotonic()) <= 0:
            return
        time.sleep(min(left, 0.2))


def patiently(call: Callable[[], T], url: str, progress: Progress, reached: bool) -> T:
    """Tries again after a lost connection, a server's fault or a rate limit, but never after a refusal.

    A service that was never `reached` gets fewer tries, since the machine is most likely offline.
    """
    host = urlsplit(url).hostname
    pauses = iter(PAUSES if reached else PAUSES[:2])
    while True:
        pause = next(pauses, None)
        try:
            return call()
        except requests.HTTPError as error:
            status = status_of(error)
            if status == 429:
                asked = _retry_after(error)
                trouble = f"{host} is limiting the rate of your requests"
                advice = (
                    f"Run fetch again in {asked / 60 + 1:.0f} min." if asked else "Run fetch again later."
                )
                pause = None if pause is None or asked > _LONGEST_WAIT else asked or pause
            elif status in _BUSY:
                trouble, advice = f"{host} has a fault of its own (HTTP {status})", "Run fetch again later."
            else:
                raise
        except requests.exceptions.SSLError:
            raise Unavailable(
                f"No secure connection to {host} could be made. Behind a proxy, name its certificate in"
                " REQUESTS_CA_BUNDLE."
            ) from None
        except requests.RequestException:
            trouble = f"{host} cannot be reached, or the connection broke"
            advice = "Compute nodes are often offline: run fetch on a login node, or set HTTPS_PROXY."
        if pause is None:
            raise Unavailable(f"{trouble}. {advice}")
        wait(pause, f"{trouble}; trying again in {pause:.0f} s", progress)


def status_of(error: requests.HTTPError) -> int:
    return error.response.status_code if error.response is not None else 0


def _retry_after(error: requests.HTTPError) -> float:
    """Seconds, or a date."""
    header = error.response.headers.get("Retry-After", "") if error.response is not None else ""
    with suppress(ValueError):
        return max(float(header), 0.01)
    with suppress(ValueError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return 0


def download(
    url: str,
    target: Path,
    label: str,
    progress: Progress,
    *,
    size: int | None = None,
    since: str | None = None,
) -> str | None:
    """Returns the file's Last-Modified, perhaps empty, or None if it has not changed `since`.

    A known `size` marks a file that never changes, so what an earlier run got of it is kept.
    """

    def attempt() -> str | None:
        have = target.stat().st_size if size and target.exists() else 0
        if have == size:
            return ""
        headers = {"If-Modified-Since": since} if since else {}
        if size and 0 < have < size:
            headers |= {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply:
            if reply.status_code == 304:
                return None
            reply.raise_for_status()
            have = have if reply.status_code == 206 else 0
            total = size or int(reply.headers.get("Content-Length") or 0)
            if not have:
                with explaining_writes(target):
                    target.write_bytes(b"")
            for chunk in reply.iter_content(1 << 18):
                # Opened anew each time, since the errors of `requests` are OSErrors too.
                with explaining_writes(target), target.open("ab") as file:
                    have += file.write(chunk)
                progress(Step(label, have, max(total, have, 1)))
        if size and have != size:
            raise requests.ConnectionError
        return reply.headers.get("Last-Modified", "")

    return patiently(attempt, url, progress, reached=size is not None)
