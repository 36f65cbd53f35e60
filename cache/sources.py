"""Which source a job reads a variable from. One variable is never spliced from two."""

from collections.abc import Collection, Mapping
from typing import Literal

from .errors import MeiyuError
from .locate import SETTINGS_FILE
from .settings import Settings

Job = Literal["bridge", "monsoon"]


def choose_source(
    settings: Settings,
    job: Job,
    role: str,
    variable: str,
    holders: Mapping[str, str],
    sources: Collection[str],
) -> str | None:
    """`holders` are the sources that hold the variable, each with its kind of place."""
    if not holders:
        return None
    choices: dict[str, str] = getattr(settings.sources, job)
    exact = choices.get(f"{role}.{variable}")
    choice = exact or choices.get(role)
    if choice in holders:
        return choice
    if exact or (choice and choice not in sources):
        raise MeiyuError(
            f"{SETTINGS_FILE} has the {job} take {variable} from '{choice}', which does not hold it."
            f" Add it, or choose {' or '.join(holders)} under [sources]."
        )
    suited = "stations" if job == "bridge" else "grid"
    names = [name for name, place in holders.items() if place == suited] or list(holders)
    if len(names) > 1:
        raise MeiyuError(
            f"The {role} sources {' and '.join(names)} each hold {variable}. Choose one under [sources] in"
            f' {SETTINGS_FILE}, such as {job} = {{ {role} = "{names[0]}" }}.'
        )
    return names[0]
