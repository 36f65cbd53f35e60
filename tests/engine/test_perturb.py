from dataclasses import replace

import numpy as np
import pytest
import torch
from support.attribution import CASE, SMALL, GivenBridge
from support.plain import PlainPhi
from support.subjects import anomalies, random_target

from meiyu.cache.errors import Cancelled, MeiyuError, UsageError
from meiyu.engine.evidence.attribution.masks import Trials, moved, scattered
from meiyu.engine.evidence.attribution.perturb import perturb
from meiyu.engine.evidence.attribution.phi import Phi
from meiyu.engine.evidence.attribution.relevance import Grid

CELLS = (3, 14, 19)


def planted(sign=1):
    """Φ is the mean of nine cells of one predictor. In 1990 they have the other sign."""
    weights = torch.zeros(CELLS)
    weights[1, 5:8, 5:8] = 1 / 9
    target = replace(random_target(SMALL), network=None, readout=None, weights=weights, offset=0.0)
    ones = sign * np.ones((2, *CELLS))
    return GivenBridge(target, {2026: ones, 1997: 2 * ones, 1990: -ones})


@pytest.mark.parametrize("sign", [1, -1])
def test_guided_mask_finds_the_planted_cells(sign):
    result = perturb(planted(sign), CASE, [1997, 1990], masks=19)
    case, alike, opposite = result.cases
    assert result.dry == (sign < 0)
    assert [each.driver for each in result.cases] == ["forecast", "hindcast", "reanalysis"]
    assert [each.baseline for each in result.cases] == pytest.approx([sign, 2 * sign, -sign])
    assert result.mask.sum() == result.mask[1, 4:9, 4:9].sum() == 25
    assert (case.removal.guided, case.retention.guided) == pytest.approx((0, sign), abs=1e-6)
    assert case.removal.p == case.retention.p == alike.removal.p == case.removal.p_moved == 1 / 20
    # Nothing in 1990 supports the case's sign, so its mask is empty and every control ties.
    assert (opposite.masked_fraction, opposite.removal.p, opposite.retention.p_moved) == (0, 1, 1)
    assert abs(result.randomised) < 0.5


def test_weights_of_one_sign_are_not_taken_for_a_mirror_of_the_input():
    target = replace(random_target(SMALL), network=None, readout=None, weights=torch.rand(CELLS) + 1)
    result = perturb(GivenBridge(target, {2026: np.ones((1, *CELLS))}), CASE, [], masks=1)
    assert abs(result.randomised) < 0.2


def test_an_analogue_that_nothing_drives_is_named_and_the_rest_are_tested():
    bridge = planted()
    in_year = bridge.in_year

    def without_1995(case, year):
        if year == 1995:
            raise MeiyuError("Its start is not cached.")
        return in_year(case, year)

    bridge.in_year = without_1995
    result = perturb(bridge, CASE, [1995, 1997], masks=1)
    assert (result.years, result.skipped) == ([2026, 1997], [1995])
    assert [each.year for each in result.cases] == result.years


def test_one_mask_applies_to_every_system():
    target, fields = random_target(SMALL, linear=True), anomalies(3, SMALL)
    result = perturb(GivenBridge(target, {2026: fields}), CASE, [], masks=5)
    plain, mask, case = PlainPhi(target), torch.tensor(result.mask.values), result.cases[0]
    assert case.removal.guided == pytest.approx(float(plain(fields * ~mask).mean()), abs=1e-5)
    assert case.retention.guided == pytest.approx(float(plain(fields * mask).mean()), abs=1e-5)
    third = torch.tensor(scattered(result.mask.values, np.ones(CELLS, bool))(3))
    assert case.removal.random[3] == pytest.approx(float(plain(fields * ~third).mean()), abs=1e-5)
    curve = {point.fraction: point for point in result.curve}
    assert (curve[0].guided, curve[0].random) == pytest.approx((case.baseline, case.baseline), abs=1e-5)
    assert curve[0.05].guided == pytest.approx(case.removal.guided, abs=1e-5)


def test_threshold_is_taken_among_the_supporting_values():
    relevance = np.ones((1, 1, 400))
    relevance[0, 0, 5::10] = -np.arange(1, 41)
    grid = Grid(np.zeros(1), np.arange(400) / 10, np.ones((1, 1, 400), bool))
    assert np.flatnonzero(grid.strongest(relevance, -1, 0.05)).tolist() == [384, 385, 386, 394, 395, 396]


def test_mask_grows_across_the_seam_of_a_global_grid():
    grid = Grid(np.zeros(1), np.arange(0, 360, 60), np.ones((1, 1, 6), bool))
    assert np.flatnonzero(grid.strongest(np.eye(6)[None, :1], 1, 0.05)).tolist() == [0, 1, 5]


@pytest.mark.parametrize("control", [scattered, moved])
def test_controls_mask_as_many_covered_cells(control):
    covered, mask = np.ones(CELLS, bool), np.zeros(CELLS, bool)
    covered[0, :10], mask[1, 2:6, 2:9] = False, True
    drawn = [control(mask, covered)(number) for number in range(20)]
    assert all(each.sum() == (each & covered).sum() == 28 for each in drawn)
    assert len({each.tobytes() for each in drawn}) == 20
    assert np.any(drawn, axis=(0, 2, 3)).all()


def test_reduced_precision_changes_no_p_value():
    fields, covered = anomalies(1, SMALL), np.ones(CELLS, bool)
    draw = scattered(np.arange(covered.size).reshape(CELLS) < 8, covered)
    trials = Trials(Phi(random_target(SMALL)), fields)
    exact = trials.values(trials.exact, draw, range(40))
    trials.fast = Phi(trials.exact.target, torch.bfloat16)
    rough = trials.values(trials.fast, draw, range(40))
    assert (rough.argsort(axis=0) != exact.argsort(axis=0)).any()
    # Each mask in turn plays the guided one, so every call is a close one.
    for guided in exact[:10]:
        expected = (((exact - guided) * [-1, 1] >= -1e-6).sum(axis=0) + 1) / 41
        assert trials.control(guided, draw, 40, 1).p.tolist() == expected.tolist()


def test_results_fill_in_and_a_cancel_stops_the_run():
    steps = []

    def watch(step):
        steps.append(step)
        if step.partial and len(step.partial.cases) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        perturb(planted(), CASE, [1997, 1990], progress=watch)
    assert {len(step.partial.cases) for step in steps[1:]} == {0, 1, 2}
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert (steps[-1].done, steps[-1].total) == (2, 3)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"fraction": 5}, "0.05 for 5%"),
        ({"fraction": float("nan")}, "between"),
        ({"masks": 0}, "at least one"),
    ],
)
def test_wrong_arguments_are_named(wrong, message):
    with pytest.raises(UsageError, match=message):
        perturb(planted(), CASE, [], **wrong)
