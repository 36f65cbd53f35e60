"""Prophet itself, fitted one member at a time, and the members to try it on."""

import logging

import numpy as np
import pandas as pd

from meiyu.cache.progress import quiet
from meiyu.engine.monsoon.data.inputs import gather
from meiyu.engine.monsoon.ensemble.hindcast import prepare
from meiyu.engine.monsoon.ensemble.members import by_size
from meiyu.engine.monsoon.run import tasks_for


def member_problems(workspace, question):
    """The arguments of `fit_predict` for the members of each year's first task, in the ensemble's batches."""
    inputs, problems = gather(workspace, question, quiet), []
    for task in (task for task in tasks_for(inputs) if 0 in task.shuffles):
        for window in inputs.record.settings.windows:
            _, sample, fits = prepare(inputs.record, task, window)
            for alike in by_size(fit for own in fits for fit in own):
                history = np.array([fit.order == 0 for fit in alike])
                problems.append((sample.problem(alike, len(sample.years) - 1), history))
    return problems


def some_members(problems, count):
    """Members of the real, unshuffled years, drawn at random: each one's batch and its place there."""
    members = [(batch, fit) for batch, (_, history) in enumerate(problems) for fit in np.flatnonzero(history)]
    return [members[each] for each in np.random.default_rng(0).choice(len(members), count, replace=False)]


def prophet_forecast(problem, fit):
    from prophet import Prophet

    for name in ("cmdstanpy", "prophet"):
        logging.getLogger(name).disabled = True
    years, y, x, new_years, new_x = problem

    def frame(years, x):
        regressors = {f"x{number}": values for number, values in enumerate(x)}
        return pd.DataFrame({"ds": pd.to_datetime([f"{year}-07-01" for year in years]), **regressors})

    off = dict.fromkeys(("yearly_seasonality", "weekly_seasonality", "daily_seasonality"), False)
    model = Prophet(uncertainty_samples=0, **off)
    for number in range(x.shape[1]):
        model.add_regressor(f"x{number}")
    model.fit(frame(years, x[fit]).assign(y=y[fit]))
    return model.predict(frame(new_years, new_x[fit]))["yhat"].to_numpy()


def gaps(problems, members, ours, theirs):
    """How far apart the forecasts are, in standard deviations of each member's rain."""
    spreads = [problems[batch][0][1][fit].std(ddof=1) for batch, fit in members]
    return (
        np.abs([ours[batch][fit, 0] - peer[0] for (batch, fit), peer in zip(members, theirs, strict=True)])
        / spreads
    )
