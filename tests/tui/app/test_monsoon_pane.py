"""The Monsoon pane's options, progress and cancelling."""

from support.app import story, using


@story
async def test_the_pane_changes_index_lead_and_years(bench):
    async with using(bench) as user:
        await user.press("0")
        assert "nested 0.31, as published 0.74, noise floor 0.55" in " ".join(user.screen.split())
        await user.press("o", "down", "enter", "d", "down", "enter")
        assert "(SCS), MJJAS 2026, lead 6" in user.screen
        await user.press("y")
        for answer in ("20x0", "", ""):
            await user.type(answer)
        await user.sees("'20x0' is not a year")
        for answer in ("2010", "2001-2009", "jjas"):
            await user.type(answer)
        assert "JJAS 2010, lead 6" in user.screen


@story
async def test_the_pane_shows_the_shuffles_so_far_and_cancels(bench):
    async with using(bench) as user:
        bench.gate.clear()
        await user.press("0", wait=False)
        await user.sees("Noise floor, 6 shuffles")
        await user.press("c")
        await user.until(bench.stopped.is_set)
        assert "only part of the result" in user.screen
        await user.press("e")
        await user.sees("no whole result to export")
