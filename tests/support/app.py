"""Drives the app with Textual's Pilot, on a workbench whose answers are made up."""

import asyncio
import functools
import threading
import time
from contextlib import asynccontextmanager
from pathlib import Path

from rich.cells import cell_len
from support import made_up, made_up_evidence, made_up_monsoon
from textual._context import visible_screen_stack
from textual.events import Key
from textual.keys import _character_to_key

from meiyu.cache.errors import MeiyuError
from meiyu.cache.progress import Step, quiet
from meiyu.engine import Workbench
from meiyu.engine.results.case import Case
from meiyu.tui.app import MeiyuApp
from meiyu.tui.shell.jobs import Jobs

SMALL, LARGE = (80, 24), (200, 50)


class MadeUpBench:
    """Clearing `gate` holds forecasts, and the perturbation test after its first year, until it is set."""

    attempt = staticmethod(Workbench.attempt)

    def __init__(self, **status):
        self.held = made_up.status(**status)
        self.gate = threading.Event()
        self.gate.set()
        self.stopped = threading.Event()
        self.news = False
        self.records = []

    def wait(self, progress, step):
        try:
            while not self.gate.wait(0.01):
                progress(step)
        except MeiyuError:
            self.stopped.set()
            raise

    def changed(self):
        news, self.news = self.news, False
        return news

    def status(self):
        return self.held

    def case(
        self, start=None, year=None, season="JJA", region="central-china", systems=None, model="default"
    ):
        if region not in self.held.regions or not self.held.starts:
            raise MeiyuError(f"There is no case for '{region}'.")
        start = None if year else start or self.held.starts[0].start
        return Case(
            start=start,
            year=year or int(start[:4]),
            season=season,
            region=region,
            systems=systems,
            model=model,
        )

    def sibling_starts(self, case):
        return [
            case.model_copy(update={"start": f"{case.year}-0{month}"}) for month in (3, 4, 5) if case.start
        ]

    def forecast(self, case, threshold=None, progress=quiet):
        self.wait(progress, Step("Forecasting", 0, 1))
        return made_up.forecast(case)

    def perturb(self, case, progress=quiet, **options):
        self.wait(progress, Step("Masking 2014", 1, 8, made_up.perturbation(case, done=1, **options)))
        return made_up.perturbation(case, **options)

    def monsoon(self, progress=quiet, **options):
        self.wait(progress, Step("Shuffling", 1, 3, made_up_monsoon.monsoon(shuffles=6, **options)))
        return made_up_monsoon.monsoon(**options)

    def compare(self, cases, threshold=None, progress=quiet):
        return made_up.comparison(cases)

    def history(self, case, point):
        return made_up.history(case, point)

    def observed(self, season):
        return made_up.observed()

    def analogues(self, case, years=None, progress=quiet):
        return made_up.analogues(case)

    def explain(self, case, method="lrp", progress=quiet):
        return made_up.explanation(case, method)

    def skill(self, season, start_month, systems, region, progress=quiet):
        return made_up_evidence.skill(self.case(region=region), start_month)

    def skills(self, season, region, systems, progress=quiet):
        return [self.skill(season, month, systems, region) for month in (None, 4, 5)]

    def conditional_skill(self, case, progress=quiet):
        return made_up_evidence.conditional_skill(case)

    def composite(self, case, progress=quiet):
        return made_up_evidence.composite(case)

    def inputs(self, case):
        return made_up.inputs()

    def whatif(self, case, edits, progress=quiet):
        return made_up_evidence.whatif(case, list(edits))

    def verdict(self, case, progress=quiet):
        return made_up_evidence.verdict(case)

    def issue(self, case, note=None, progress=quiet):
        self.records.append(made_up_evidence.issued(case, len(self.records) + 1, note))
        self.news = True
        return self.records[-1]

    def issued(self, case):
        return next((record for record in reversed(self.records) if record.case == case), None)

    def track_record(self, progress=quiet):
        return made_up_evidence.track_record(self.records[-1:])


def story(test):
    """Lets pytest run an async test."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


def app_on(bench):
    root = Path("/data/made-up")
    return MeiyuApp(root, Jobs(root, lambda _: bench))


class User:
    """Presses keys and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        visible_screen_stack.set(self.app._background_screens)
        update = self.app.screen._compositor.render_full_update()
        return ["".join(strip.text for strip in line) for line in update.strips]

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self.lines)

    def line(self, text):
        """The first line that holds the text."""
        return next(line for line in self.lines if text in line)

    async def settle(self):
        """Waits until the case and the pane have all they asked for, and the screen has stopped changing."""
        calm, seen, deadline = 0, "", time.monotonic() + 300
        while calm < 2 and self.app.return_code is None:
            assert time.monotonic() < deadline, self.screen
            await self.pilot.pause(0)
            if not self.app.main.pane or any(worker.group != "errands" for worker in self.app.workers):
                calm = 0
                await asyncio.sleep(0.02)
            else:
                before, seen = seen, self.screen
                calm = calm + 1 if seen.strip() and seen == before else 0

    async def press(self, *keys, wait=True):
        # Pilot.press waits for the process to look idle, which takes long on a busy machine.
        for key in keys:
            self.app.simulate_key(key) if len(key) > 1 else self.app.post_message(_typed(key))
            await (self.settle() if wait else self.pilot.pause(0))

    async def type(self, text):
        """Fills in a field and presses Enter."""
        await self.until(lambda: hasattr(self.app.focused, "cursor_blink"))
        self.app.focused.value = text
        await self.press("enter")

    async def click(self, text, times=1):
        y = next(y for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(cell_len(self.lines[y].partition(text)[0]), y), times=times)
        await self.settle()

    async def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await self.pilot.pause(0.02)

    async def sees(self, text):
        await self.until(lambda: text in self.screen)


def _typed(character):
    return Key(_character_to_key(character), character)


@asynccontextmanager
async def using(app, size=SMALL):
    """`app` may be a bench."""
    app = app if isinstance(app, MeiyuApp) else app_on(app)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.settle()
        yield user
