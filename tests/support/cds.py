"""A loopback stand-in for the Climate Data Store and NOAA, which follows the documented protocol."""

import datetime
import itertools
import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from support import cds_world

KEY = "0badc0de-1234-4321-aaaa-5ec2e7000000"
MODIFIED = "Mon, 01 Jun 2026 00:00:00 GMT"


class Store(ThreadingHTTPServer):
    """`faults` maps a step, such as submit or poll, to replies that come before the true ones."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.grib = cds_world.grib
        self.constraints = cds_world.constraints()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.jobs, self.calls, self.faults, self.files = {}, [], {}, {}
        self.endings = []  # How the next jobs end, if not well: (status, traceback).
        self.most_years = None
        self.unlicensed = set()
        self.revision = 0
        self.on_step = lambda step: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def environment(self):
        return {
            "CDSAPI_URL": f"{self.url}/api",
            "CDSAPI_KEY": KEY,
            "MEIYU_PSL_DATA_URL": f"{self.url}/psl",
            "MEIYU_PSL_INDEX_URL": f"{self.url}/psl",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    @property
    def requests(self):
        return [job["request"] for job in self.jobs.values()]

    def matching(self, dataset, selection):
        return [
            block
            for block in self.constraints[dataset]
            if all(
                set(_listed(values)) & set(block[key]) for key, values in selection.items() if key in block
            )
        ]

    def is_possible(self, dataset, request):
        """Stricter than the service: every combination in the request must exist."""
        keys = [key for key in self.constraints[dataset][0] if key != "time"]
        blocks = self.matching(dataset, request)
        return all(
            any(all(value in block[key] for key, value in zip(keys, values, strict=True)) for block in blocks)
            for values in itertools.product(*(_listed(request[key]) for key in keys))
        )

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients are killed on purpose.
            super().handle_error(request, client_address)


def _listed(value):
    return value if isinstance(value, list) else [value]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(data)

    def faulted(self, step):
        self.server.calls.append(step)
        self.server.on_step(step)
        if faults := self.server.faults.get(step):
            self.reply(*faults.pop(0))
            return True
        return False

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path.startswith(("/psl/", "/files/")):
            assert "PRIVATE-TOKEN" not in self.headers
            return self.send_file(url.path)
        if url.path == "/api/catalogue/v1/messages":
            return self.reply(200, {"messages": [{"severity": "warning", "content": "A test server."}]})
        if self.headers.get("PRIVATE-TOKEN") != KEY:
            return self.reply(
                401, {"title": "Authentication failed", "detail": self.headers["PRIVATE-TOKEN"]}
            )
        match url.path.removeprefix("/api/retrieve/v1/").split("/"):
            case ["processes", dataset] if dataset in self.server.constraints:
                return self.reply(200, {"id": dataset})
            case ["jobs"]:
                newest = list(self.server.jobs)[::-1][: int(parse_qs(url.query)["limit"][0])]
                return self.reply(200, {"jobs": [{"jobID": job} for job in newest]})
            case ["jobs", job] if job in self.server.jobs:
                return self.faulted("poll") or self.describe(job)
            case ["jobs", job, "results"] if job in self.server.jobs:
                return self.faulted("results") or self.results(job)
        return self.reply(404, {"title": "not found"})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
        *_, dataset, action = self.path.split("/")
        store = self.server
        if action == "constraints":
            blocks = store.matching(dataset, request)
            keys = store.constraints[dataset][0].keys() - request.keys()
            valid = {key: sorted({value for block in blocks for value in block[key]}) for key in keys}
            return self.faulted("constraints") or self.reply(200, valid)
        if self.faulted("submit"):
            return None
        if dataset in store.unlicensed:
            return self.reply(403, {"title": "required licences not accepted", "detail": "Not all were."})
        if store.most_years is not None and len(request["year"]) > store.most_years:
            return self.reply(403, {"title": "cost limits exceeded", "detail": "Your request is too large."})
        if not store.is_possible(dataset, request):
            return self.reply(400, {"title": "invalid request", "detail": "No valid combination of values."})
        job = f"job-{len(store.jobs)}"
        ending, reason = store.endings.pop(0) if store.endings else ("successful", "")
        store.jobs[job] = {
            "dataset": dataset,
            "request": request,
            "states": ["accepted", "accepted", "running", ending],
            "reason": reason,
            "revision": store.revision,
            "created": datetime.datetime.now(datetime.UTC).replace(tzinfo=None).isoformat(),
        }
        link = {"rel": "monitor", "href": f"{store.url}/api/retrieve/v1/jobs/{job}"}
        return self.faulted("submitted") or self.reply(
            201, {"jobID": job, "status": "accepted", "links": [link]}
        )

    def describe(self, name):
        job = self.server.jobs[name]
        status = job["states"].pop(0) if len(job["states"]) > 1 else job["states"][0]
        facts = {"jobID": name, "processID": job["dataset"], "status": status, "created": job["created"]}
        links = [{"rel": "self", "href": f"{self.server.url}/api/retrieve/v1/jobs/{name}"}]
        self.reply(200, facts | {"links": links, "metadata": {"request": {"ids": job["request"]}}})

    def results(self, name):
        job = self.server.jobs[name]
        if job["states"][-1] != "successful":
            return self.reply(400, {"title": "The job has failed", "traceback": job["reason"]})
        path = f"/files/{name}.grib"
        if path not in self.server.files:
            self.server.files[path] = self.server.grib(job["dataset"], job["request"], job["revision"])
        size = len(self.server.files[path])
        return self.reply(
            200, {"asset": {"value": {"href": path, "file:size": size, "type": "application/x-grib"}}}
        )

    def send_file(self, path):
        if self.faulted("noaa" if path.startswith("/psl/") else "download"):
            return None
        data = self.server.files.get(path) or cds_world.noaa_file(path.removeprefix("/psl/"))
        if data is None:
            return self.reply(404, b"")
        if self.headers.get("If-Modified-Since") == MODIFIED and not self.server.revision:
            return self.reply(304, b"")
        if wanted := self.headers.get("Range"):
            self.server.calls.append("range")
            return self.reply(206, data[int(wanted.removeprefix("bytes=").rstrip("-")) :])
        return self.reply(200, data, {"Last-Modified": MODIFIED})
