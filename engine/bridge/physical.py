"""A case's anomalies in their own units, for maps; the models see them standardised."""

import numpy as np

from ..skill.scores import mean
from .driver import Driver


def physical_anomalies(driver: Driver, year: int, variable: str) -> dict[str, np.ndarray]:
    """The field of each system that has it, or the reanalysis's, from the mean of the normal's years.

    A system's is from its own hindcasts' mean, moved by the reanalysis's difference between the periods.
    """
    trained, found = driver.trained, {}
    (first, last), predictors = trained.normal(driver.season).years, trained.training.predictors
    years, fields = trained.reanalysis_of(driver.season, variable)
    usual = mean(fields[(years >= first) & (years <= last), 0], 0)
    if driver.month is None and year in years:
        found[trained.training.transfer] = fields[years == year][0, 0] - usual
    other = None if variable in predictors else variable
    for system in driver.systems:
        held = variable in trained.workspace.variables("forecast", system)
        summary = trained.summary(system, driver.month or 0, driver.season, other) if held else None
        if summary is not None and year in summary.years:
            own = summary.fields[:, 0 if other else predictors.index(variable)]
            base = driver.base(system, trained.fold_for(year))
            shift = np.nan_to_num(mean(fields[np.isin(years, base), 0], 0) - usual)
            found[system] = own[summary.years == year][0] - mean(own[np.isin(summary.years, base)], 0) + shift
    return {system: field for system, field in found.items() if np.isfinite(field).any()}
