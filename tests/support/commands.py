"""Runs `meiyu` in this process, as a user would in a pipe."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from meiyu.tui.cli.commands import run
from meiyu.tui.drawing import look


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def text(self):
        """The output with its wrapping undone."""
        return " ".join(self.out.split())


def meiyu(*arguments):
    out, err = io.StringIO(), io.StringIO()
    look.use(look.Look(colours=0))
    try:
        with redirect_stdout(out), redirect_stderr(err):
            status = run([str(argument) for argument in arguments])
    finally:
        look.use(None)
    return Ran(status, out.getvalue(), err.getvalue())


def _refuse(constant):
    raise AssertionError(f"{constant} is not strict JSON")


def meiyu_json(*arguments):
    ran = meiyu(*arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out, parse_constant=_refuse)
