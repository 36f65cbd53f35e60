import numpy as np
import pytest

from meiyu.cache.months import Season
from meiyu.engine.bridge.inputs.folds import Periods, make_blocks, make_folds

YEARS = range(1990, 2030)


def trained_years(fold, name):
    return set(np.array(YEARS)[fold.trains(Periods.of(Season.parse(name), YEARS))].tolist())


def test_the_papers_years_make_six_contiguous_blocks():
    blocks = make_blocks(range(1993, 2026))
    assert [(block[0], block[-1]) for block in blocks] == [
        (1993, 1998), (1999, 2004), (2005, 2010), (2011, 2015), (2016, 2020), (2021, 2025),
    ]  # fmt: skip
    assert make_folds(blocks, 3)[0].validation == tuple(range(2021, 2026))


@pytest.mark.parametrize(
    ("season", "held_out"),
    [("JJA", (1999, 2004)), ("DJF", (1999, 2005)), ("OND", (1998, 2004)), ("ASO", (1999, 2004))],
)
def test_no_training_season_shares_a_month_with_a_test_season_or_year(season, held_out):
    fold = make_folds(make_blocks(range(1993, 2026)), 3)[1]
    assert set(YEARS) - trained_years(fold, season) == set(range(held_out[0], held_out[1] + 1))


def test_years_outside_the_scored_ones_always_train():
    for fold in make_folds(make_blocks([*range(1993, 2017), 2024, 2025]), 3):
        assert {1990, 2020, 2029} <= trained_years(fold, "JJA")
