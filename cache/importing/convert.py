"""The one place where a reader's piece gets our units and grid, and is checked against physics."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..errors import MeiyuError
from ..grids import interpolate
from ..months import Month
from ..readers.piece import Grid, Piece, Request, Stations
from ..seasonal import Period, days_in
from ..settings import Settings
from ..store.datafile import Layout
from ..units import canonical, conversion
from ..variables import VARIABLES, Variable
from .regrid import Regridding, plan

# Marks a value that its file calls missing, as against one that it does not mention.
ERASED = np.float32("-inf")
MAX_LEAD = 24
# Among this many values, the largest is larger than that anywhere on Earth but the driest deserts.
_MANY_VALUES = 200
_LEAST_PEAKS = {"rain": 0.05, "humidity": 2.5e-5}


class Converted(NamedTuple):
    layout: Layout
    values: np.ndarray
    start: Month | None
    native: float


class Converter:
    def __init__(
        self,
        settings: Settings,
        request: Request,
        whole: bool,
        replace: bool,
        known_stations: Callable[[], Stations | None],
    ) -> None:
        self._settings, self._request, self._whole, self._replace = settings, request, whole, replace
        self._known_stations = known_stations
        self._plans: dict[tuple, Regridding] = {}
        self._members: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._peaks: dict[str, tuple[float, int]] = {}

    def __call__(self, piece: Piece) -> Converted | None:
        """None when the piece has no values."""
        variable = VARIABLES[piece.variable]
        values = np.asarray(piece.values, np.float32)
        values = values[:, None] if piece.members is None else values.swapaxes(0, 1)
        listed = piece.listed
        if listed is not None:
            listed = listed[:, None] if piece.members is None else listed.swapaxes(0, 1)
        if not values.size:
            return None
        fields = values.reshape(*values.shape[:2], -1)
        lows, highs = np.fmin.reduce(fields, axis=2), np.fmax.reduce(fields, axis=2)
        filled = ~np.isnan(lows)
        if self._replace and listed is not None:
            filled = filled | listed.reshape(fields.shape).any(axis=2)
        if not filled.any():
            return None
        self._check_role(piece, variable)
        months = np.asarray(piece.months, np.int64)
        scales, offset = self._scales(piece, variable, months)
        self._check_limits(piece, variable, np.stack([lows, highs]), scales, offset)
        peak, count = self._peaks.get(variable.name, (0.0, 0))
        peak = max(peak, float(np.nanmax(highs * scales[:, None], initial=0)))
        self._peaks[variable.name] = peak, count + int(filled.sum()) * fields.shape[2]

        times, members = filled.any(axis=1), filled.any(axis=0)
        if not (times.all() and members.all()):
            values, listed = values[times][:, members], None if listed is None else listed[times][:, members]
        place, native = piece.place, 0.0
        if isinstance(place, Grid):
            regridding = self._plan(place, piece)
            values = interpolate(values, regridding.rows, regridding.columns)
            place, native = regridding.grid, regridding.native
            listed = filled[times][:, members, None, None]
        elif isinstance(place, Stations):
            place = self._placed(place)
        values = values * scales[times].astype(np.float32).reshape(-1, *(1,) * (values.ndim - 1))
        if offset:
            values += np.float32(offset)
        if variable.kind in ("rain", "fraction", "snow"):
            # Packing leaves values a hair outside their range.
            np.clip(values, 0, 1 if variable.kind == "fraction" else None, out=values)
        if self._replace and listed is not None:
            values[np.isnan(values) & listed] = ERASED
        unnumbered = (self._request.member or "") if self._request.role == "forecast" else ""
        names = tuple(compress(map(str, piece.members or [unnumbered]), members))
        # An archive has a million pieces and only a few lists of members.
        names = self._members.setdefault(names, names)
        periods = [Period(first, piece.length) for first in months[times].tolist()]
        return Converted(Layout(periods, names, place), values, self._start(piece, periods), native)

    def finish_file(self) -> None:
        """A unit that is too large makes values too small for any limit, and only a whole file shows it."""
        peaks, self._peaks = self._peaks, {}
        for name, (peak, count) in peaks.items():
            variable = VARIABLES[name]
            if (
                count >= _MANY_VALUES
                and 0 < peak < _LEAST_PEAKS.get(variable.kind, 0)
                and not self._request.units
            ):
                raise MeiyuError(
                    f"its {name} is nowhere above {peak:.2g} {variable.units}, so its stated unit looks"
                    " wrong. Give the true one with --units, even if it is the stated one."
                )

    def _check_role(self, piece: Piece, variable: Variable) -> None:
        role = self._request.role
        if (role == "index") != variable.is_index or variable.is_index != (piece.place is None):
            advice = "Add it with --as index." if variable.is_index else "An index is one number a month."
            raise MeiyuError(f"it holds {variable.name}, which cannot be added as {role}. {advice}")
        if isinstance(piece.place, Stations) and role != "observed":
            raise MeiyuError(
                f"it holds stations, and {role} data must lie on a grid. Add it with --as observed."
            )
        if role != "forecast" and piece.start:
            raise MeiyuError(
                f"it is a forecast from {piece.start}, not {role} data. Add it with --as forecast."
            )
        if role not in ("forecast", "simulation") and piece.members is not None and len(piece.members) > 1:
            raise MeiyuError(
                f"it has {len(piece.members)} ensemble members, and {role} data have one."
                " Add it as a forecast or a simulation, or add the members' mean."
            )

    def _start(self, piece: Piece, periods: list[Period]) -> Month | None:
        given = self._request.start
        if self._request.role != "forecast":
            return None
        # A file of hindcasts may be given its first start.
        if given and piece.start and (given.month != piece.start.month or given > piece.start):
            raise MeiyuError(f"it has the start {piece.start}, not {given}. Leave out --start.")
        start = piece.start or given
        if start is None:
            raise MeiyuError(
                "it does not say when the forecast started. Give the month with --start YYYY-MM."
            )
        for period in (min(periods), max(periods)):
            if not 0 <= period.first - start.serial < (MAX_LEAD if piece.start else 12):
                raise MeiyuError(
                    f"it holds {period}, which a seasonal forecast from {start} cannot."
                    " Check the start; a file that does not name its starts must hold only one."
                )
        return start

    def _scales(self, piece: Piece, variable: Variable, months: np.ndarray) -> tuple[np.ndarray, float]:
        units = self._request.units or piece.units
        scale, offset, per = conversion(variable, units)
        spelled = canonical(units or "")
        if variable.name == "tp" and spelled == "m" and isinstance(piece.place, Grid):
            total = "m/month" if piece.length == 1 else "m/year" if piece.length == 12 else "m/season"
            raise MeiyuError(
                "rain in 'm' may be a day's, as in ERA5's monthly means, or the total of its period."
                f" Say which with --units m/day or --units {total}."
            )
        if (spelled.endswith("season-1") and piece.length == 1) or (
            spelled.endswith("year-1") and piece.length != 12
        ):
            raise MeiyuError(
                f"its rain is in '{units}', but its dates give {Period(months[0], piece.length)}. Give the"
                " true period with --period, such as JJA or year, or the true unit with --units."
            )
        counts = days_in(months, piece.length) if per == "day" else piece.length if per == "month" else 1
        return np.broadcast_to(scale * counts, months.shape), offset

    def _check_limits(
        self, piece: Piece, variable: Variable, extremes: np.ndarray, scales: np.ndarray, offset: float
    ) -> None:
        low, high = variable.limits
        ours, own_units = extremes * scales[:, None] + offset, variable.units
        if variable.name == "tp":
            # The world's records of rain grow about as the square root of their duration.
            ours, own_units = ours / days_in(piece.months, piece.length)[:, None], "mm a day"
            high /= piece.length**0.5
        excess = np.fmax(low - ours, ours - high)
        if np.nanmax(excess, initial=0) > 0:
            worst = np.unravel_index(np.nanargmax(excess), excess.shape)
            units = self._request.units or piece.units
            raise MeiyuError(
                f"{variable.name} is {extremes[worst]:.6g} {units} in"
                f" {Period(piece.months[worst[1]], piece.length)}, which is impossible: {variable.long_name}"
                f" lies between {low:g} and {high:.0f} {own_units}. If the unit is wrong, give the true one"
                " with --units; if that is a code for a missing value, give it with --missing."
            )

    def _plan(self, grid: Grid, piece: Piece) -> Regridding:
        role = self._request.role
        whole = self._whole or self._settings.keeps_whole(
            self._request.source or piece.source, piece.variable
        )
        cut = role in ("forecast", "simulation") and not whole
        key = grid.lats.tobytes(), grid.lons.tobytes(), cut
        if key not in self._plans:
            self._plans[key] = plan(grid, self._settings, coarsen=role != "observed", cut=cut)
        return self._plans[key]

    def _placed(self, stations: Stations) -> Stations:
        lats, lons = np.array(stations.lats, float), np.array(stations.lons, float)
        if len(stations.positions) < len(stations.ids):
            twice = next(name for row, name in enumerate(stations.ids) if stations.positions[name] != row)
            raise MeiyuError(f"it lists the station {twice} twice.")
        unplaced = np.flatnonzero(np.isnan(lats + lons))
        known = self._known_stations() if unplaced.size else None
        for row in unplaced.tolist():
            if known is None or (position := known.positions.get(stations.ids[row])) is None:
                raise MeiyuError(
                    f"it does not say where station {stations.ids[row]} is."
                    " Give a table of station, lat and lon with --stations FILE."
                )
            lats[row], lons[row] = known.lats[position], known.lons[position]
        for row in np.flatnonzero((np.abs(lats) > 90) | (np.abs(lons) > 360)).tolist():
            raise MeiyuError(
                f"station {stations.ids[row]} lies at latitude {lats[row]:g}, longitude {lons[row]:g}, which"
                " is not on the globe. Check that they are decimal degrees, and not swapped."
            )
        lons = np.where(lons > 180, (lons - 360).round(6), lons)
        return Stations([str(name) for name in stations.ids], list(stations.labels), lats, lons)
