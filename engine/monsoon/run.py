"""Runs the rolling hindcasts, the forecast and the shuffles."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ...cache.progress import Progress, Step, quiet
from ...cache.workspace import Workspace
from ..results.monsoon import Monsoon
from .data.inputs import Inputs, gather
from .data.systems import own_rain
from .ensemble.hindcast import Choices, Outcome, Task, run_task
from .names import Question
from .skill.scoring import noise_floor, shuffled_scores
from .summary import summarise

Mapper = Callable[[Callable[[Task], Outcome], list[Task]], Iterable[Outcome]]
"""Like `map`. The outcomes may come in any order."""
# More shuffles to a task are cheaper each, and fewer are quicker to cancel.
_SHUFFLES_A_TASK = 7


def monsoon(
    workspace: Workspace, question: Question, progress: Progress = quiet, mapper: Mapper = map
) -> Monsoon:
    """A step's `partial` is the result with the shuffles that have finished."""
    inputs = gather(workspace, question, progress)
    found = own_rain(workspace, inputs.record, inputs.land, inputs.years.all, progress)
    return run(inputs, {name: (lead, rain) for name, lead, rain in found}, progress, mapper)


def tasks_for(inputs: Inputs) -> list[Task]:
    """History goes with the first shuffles, so that even a partial result has its noise floor."""
    years, count = inputs.years, inputs.record.settings.shuffles + 1
    hindcasts, tasks = years.all[years.scored].tolist(), []
    for first in range(0, count, _SHUFFLES_A_TASK):
        shuffles = tuple(range(first, min(first + _SHUFFLES_A_TASK, count)))
        tasks += [Task(year, shuffles, hindcasts[-1]) for year in hindcasts]
        if first == 0 and years.target not in hindcasts:
            tasks.append(Task(years.target, (0,), hindcasts[-1]))
    return tasks


def run(
    inputs: Inputs, systems: dict[str, tuple[int, np.ndarray]], progress: Progress, mapper: Mapper
) -> Monsoon:
    record, years, tasks = inputs.record, inputs.years, tasks_for(inputs)
    members: dict[int, dict[int, np.ndarray]] = {}
    choices: dict[int, Choices] = {}
    scores: dict[int, tuple[float, ...]] = {}
    result = None
    progress(Step("Hindcasting", 0, len(tasks)))
    for done, outcome in enumerate(mapper(partial(run_task, record), tasks), 1):
        year, before = outcome.task.year, len(scores)
        if outcome.choices:
            choices[year] = outcome.choices
        for shuffle, rain in zip(outcome.task.shuffles, outcome.members, strict=True):
            members.setdefault(shuffle, {})[year] = rain
            if shuffle and len(members[shuffle]) == years.scored.sum():
                scores[shuffle] = shuffled_scores(record, years, shuffle, _stacked(members.pop(shuffle)))
        shuffles = [scores[shuffle] for shuffle in sorted(scores)]
        if result and len(scores) > before:
            floor = noise_floor(shuffles, result.skill, result.normal_mm)
            result = result.model_copy(update={"noise_floor": floor})
        elif not result and scores and len(choices) == len(years.all):
            history = [choices[year] for year in sorted(choices)]
            result = summarise(inputs, _stacked(members[0]), history, systems, shuffles)
        progress(Step("Shuffling for the noise floor" if result else "Hindcasting", done, len(tasks), result))
    assert result is not None
    return result


def _stacked(by_year: dict[int, np.ndarray]) -> np.ndarray:
    return np.stack([by_year[year] for year in sorted(by_year)])
