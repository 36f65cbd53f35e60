"""Work in the background: progress, cancelling, errors and quitting."""

import asyncio
import threading
import time
from pathlib import Path

import pytest
from support.app import story, using

from meiyu.cache.errors import MeiyuError
from meiyu.cache.progress import Step
from meiyu.tui.shell.jobs import Jobs


async def held_perturbation(user, bench):
    bench.gate.clear()
    await user.press("5", wait=False)
    await user.sees("Masking 2014")
    await user.until(lambda: user.app.main.pane.figure.ready)


@story
async def test_perturb_fills_in_and_goes_on_behind_other_panes(bench):
    async with using(bench) as user:
        await held_perturbation(user, bench)
        assert "12%" in user.line("Masking 2014")
        assert "-0.86" in user.line("forecast")
        assert "-0.80" not in user.screen
        await user.press("7", wait=False)
        await user.sees("The composite is of")
        bench.gate.set()
        await user.press("5")
        assert "-0.80" in user.line("2014")


@story
async def test_cancel_stops_the_work_and_labels_what_is_left(bench):
    async with using(bench) as user:
        await held_perturbation(user, bench)
        await user.press("c")
        await user.until(bench.stopped.is_set)
        assert "only part of the result" in user.screen
        bench.gate.set()
        await user.press("g")
        assert "8 of 8" in " ".join(user.screen.split())
        assert "Cancelled" not in user.screen


@story
async def test_quitting_stops_the_work(bench):
    async with using(bench) as user:
        await held_perturbation(user, bench)
        await user.app.run_action("quit")
    assert user.app.session.jobs.finish(30)
    assert bench.stopped.is_set()


@story
async def test_perturb_takes_a_method_a_fraction_and_a_number_of_masks(bench):
    async with using(bench) as user:
        await user.press("5", "m", "down", "enter", "f", "down", "enter", "#", "up", "enter")
        result = user.app.main.pane.result
        assert (result.method, result.fraction, result.masks) == ("ig", 0.1, 50)


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (MeiyuError("No [red]rain[/] here\x1b[2J."), "No [red]rain[/] here?[2J."),
        (KeyError("z500"), "KeyError: 'z500'"),
    ],
)
@story
async def test_an_error_is_a_dialog_and_the_work_can_be_tried_again(bench, monkeypatch, error, shown):
    def fail(case, progress):
        raise error

    async with using(bench) as user:
        with monkeypatch.context() as patch:
            patch.setattr(bench, "analogues", fail)
            await user.press("3")
            assert f"│ {shown}" in user.screen
            await user.press("escape")
            user.app.session.reload()
            await user.settle()
        assert shown in user.screen
        assert user.app.screen is user.app.main, "a change to the workspace does not raise it again"
        await user.press("g")
        assert "Rank sum" in user.screen


@story
async def test_a_view_that_cannot_be_drawn_does_not_end_the_app(bench, monkeypatch):
    monkeypatch.setattr("meiyu.tui.views.analogues.analogues_sheet", lambda _: 1 / 0)
    monkeypatch.setattr("meiyu.tui.panes.regions.summary", lambda _: [][0])
    async with using(bench) as user:
        await user.press("3", "down", "s")
        assert "This cannot be drawn. ZeroDivisionError" in user.screen
        await user.press("2")
        assert "│ IndexError" in user.screen


@story
async def test_keys_that_arrive_together_close_a_dialog_once(bench):
    async with using(bench) as user:
        for opening, closing in (("r", "enter"), ("n", "escape"), ("?", "enter")):
            await user.press(opening)
            await user.until(lambda: user.app.screen is not user.app.main)
            for _ in range(3):
                user.app.simulate_key(closing)
            await user.settle()
            assert user.app.return_code is None
            assert user.app.screen is user.app.main


@story
async def test_a_forecast_is_issued_only_as_it_was_seen(bench):
    async with using(bench) as user:
        bench.gate.clear()
        bench.verdict = lambda case, progress: bench.wait(progress, Step("Weighing", 0, 0))
        await user.press("9", wait=False)
        await user.sees("c cancels")
        await user.press("I", "c", wait=False)
        await user.sees("Cancelled")
        assert user.app.screen is user.app.main, "there is no verdict on screen to issue"
        del bench.verdict
        await user.press("g", "I")
        await user.sees("Issue this forecast")
        bench.news = True
        await user.type("")
        await user.sees("nothing was issued")
        assert not bench.records
        await user.press("escape", "I")
        await user.type("")
        await user.sees("version 1")


@story
async def test_jobs_abandoned_while_they_wait_their_turn_never_run():
    jobs, ran, begun, gate = Jobs(Path(), lambda _: object()), [], threading.Event(), threading.Event()

    def start(work):
        return asyncio.create_task(jobs.run(lambda *_: work(), lane="one"))

    first = start(lambda: (begun.set(), gate.wait()))
    await asyncio.to_thread(begun.wait)
    abandoned, last = start(lambda: ran.append("abandoned")), start(lambda: ran.append("last"))
    await asyncio.sleep(0)
    abandoned.cancel()
    await asyncio.sleep(0)
    gate.set()
    await asyncio.gather(first, last)
    assert jobs.finish(30)
    assert ran == ["last"]


@story
async def test_quick_work_gets_its_turn_between_the_steps_of_long_work():
    jobs, begun, order = Jobs(Path(), lambda _: object()), threading.Event(), []

    def long(bench, progress):
        begun.set()
        while "quick" not in order:
            order.append("step begins")
            time.sleep(0.01)
            order.append("step ends")
            progress(Step("Working", 0, 0))

    running = asyncio.create_task(jobs.run(long))
    await asyncio.to_thread(begun.wait)
    await jobs.run(lambda *_: order.append("quick"))
    await running
    assert order[-2:] == ["step ends", "quick"]
