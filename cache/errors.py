"""The errors that a user is meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class MeiyuError(Exception):
    """One plain message that names the cause and the next step."""

    title = "Cannot do that"


class UsageError(MeiyuError):
    """An argument that is wrong whatever the workspace holds."""

    title = "Wrong usage"


class Obstacle(MeiyuError):
    """The work was stopped, though the workspace may hold all that it needs."""


class NotShared(Obstacle):
    """A teammate's file that this user may not read. It is neither damaged nor absent."""

    def __str__(self) -> str:
        return f"You may not read {self.args[0]}. Ask its owner to run `chmod -R g+rX` on the workspace."


class Cancelled(Obstacle):
    """Raised by a progress callback to stop the work that called it."""

    title = "Cancelled"


@contextmanager
def if_available() -> Iterator[None]:
    """Does without what the workspace lacks. An obstacle is raised, lest a lesser result be saved."""
    try:
        yield
    except Obstacle:
        raise
    except MeiyuError:
        pass
