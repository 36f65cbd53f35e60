"""One history of the synthetic world, and the imperfect systems that forecast it."""

import zlib
from typing import NamedTuple

import numpy as np

from ...cache.months import Month
from .climate import Fields, bell
from .weather import WEATHER_SHAPE, State, realise, red_noise

NEWEST = Month(2026, 5)
"""The newest start. What is observed ends the month before."""
LEADS = 6
_FIRST, _LAST = Month(1961, 1), Month(2026, 12)

# Dealt out every nine years, so that even a short record holds warm and cold events.
_EVENTS = (-1.6, -1.1, -0.7, -0.3, 0.0, 0.2, 0.8, 1.2, 1.7)


class System(NamedTuple):
    name: str
    foresight: float
    """The correlation of a member's weather with the true weather, in the start month."""
    coupling: float
    wet_bias: float
    """The factor on its rain."""
    bias: float
    """The size of its error in the mean circulation, in standard deviations of the weather."""
    late: bool = False
    """Whether its newest start is still missing."""


SYSTEMS = (
    System("mock-crane", 0.55, 0.8, 1.25, 1.0),
    System("mock-heron", 0.45, 0.65, 0.8, 1.5),
    System("mock-ibis", 0.45, 0.7, 1.1, 1.2, late=True),
    System("mock-plover", 0.35, 0.55, 1.5, 2.0),
)


def _serials(first: Month, last: Month) -> np.ndarray:
    return np.arange(first.serial, last.serial + 1)


class World:
    def __init__(self, seed: int, lats: np.ndarray, lons: np.ndarray) -> None:
        self.seed, self.lats, self.lons = seed, lats, lons
        serials = _serials(_FIRST, _LAST)
        free = self._free_run("truth", serials)
        # The newest year is planted: a strong warm event, in quiet weather.
        planted = bell(np.minimum(serials, NEWEST.serial + 1), NEWEST.serial + 1, 4.5).astype(np.float32)
        self._truth = State(
            free.months,
            (1 - planted) * free.mode + 1.8 * planted,
            free.weather * (1 - 0.7 * planted[:, None, None, None]),
        )

    def rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has its own stream, so a resumed build makes the same files."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def _free_run(self, name: str, serials: np.ndarray) -> State:
        rng = self.rng(name)
        # Events peak in summer, and come in a random order.
        summers = np.arange(serials[0] - 6, serials[-1] + 13, 12)
        events = (
            bell(serials[:, None], summers, 5.0)
            @ np.concatenate([rng.permutation(_EVENTS) for _ in summers[:: len(_EVENTS)]])[: len(summers)]
        )
        mode = events + 0.25 * red_noise(rng, serials.shape, 0.6)
        weather = red_noise(rng, (len(serials), *WEATHER_SHAPE), 0.4)
        return State(serials % 12 + 1, mode.astype(np.float32), weather)

    def state(self, serials: np.ndarray) -> State:
        return State(*(values[serials - _FIRST.serial] for values in self._truth))

    def nino4(self, serials: np.ndarray) -> np.ndarray:
        """The anomaly, in kelvin."""
        return 0.55 * self.state(serials).mode

    def past(self, first_year: int) -> np.ndarray:
        """The serial numbers of the months that have been observed."""
        return _serials(Month(first_year, 1), NEWEST.plus(-1))

    def truth(self, serials: np.ndarray) -> Fields:
        return realise(self.state(serials), self.lats, self.lons)

    def simulation(self, member: int, serials: np.ndarray) -> Fields:
        """A climate model's run: the same laws, and a history of its own."""
        return realise(self._free_run(f"simulation {member}", serials), self.lats, self.lons, coupling=0.95)

    def forecast(self, system: System, starts: list[Month], members: int) -> Fields:
        """On (member, start, lead, lat, lon)."""
        rng = self.rng(f"{system.name} {starts[0]}")
        leads = np.arange(LEADS)
        truth = self.state(np.array([start.serial for start in starts])[:, None] + leads)
        shape = (members, len(starts), LEADS)
        # Half of the mode's error is shared by a start's members, so averaging cannot remove it.
        errors = rng.standard_normal((members, len(starts), 1)) + rng.standard_normal((len(starts), 1))
        mode = 0.95 * truth.mode + errors * (0.15 + 0.07 * leads)
        known = (system.foresight * 0.88**leads)[:, None, None, None].astype(np.float32)
        noise = red_noise(rng, (*shape, *WEATHER_SHAPE), 0.4, axis=2)
        drift = (system.bias * (0.6 + 0.08 * leads))[:, None, None, None].astype(np.float32)
        bias = drift * self.rng(system.name).standard_normal(WEATHER_SHAPE, dtype=np.float32) / 2
        weather = known * truth.weather + np.sqrt(1 - known**2) * noise + bias
        state = State(truth.months[:1], mode.astype(np.float32), weather)
        fields = realise(state, self.lats, self.lons, system.coupling)
        fields["tp"] *= system.wet_bias
        return fields
