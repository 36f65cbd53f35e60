"""The errors that a user is meant to read."""


class MeiyuError(Exception):
    """One plain message that names the cause and the next step."""

    title = "Cannot do that"


class UsageError(MeiyuError):
    """An argument that is wrong whatever the workspace holds."""

    title = "Wrong usage"


class Cancelled(MeiyuError):
    """Raised by a progress callback to stop the work that called it."""

    title = "Cancelled"
