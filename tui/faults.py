"""Any error in words that a forecaster can act on."""

import traceback
from pathlib import Path

from ..cache.errors import MeiyuError


def describe(error: BaseException) -> str:
    if isinstance(error, MeiyuError):
        return str(error)
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{where}. Check the path, its permissions and the free space."
    if isinstance(error, UnicodeEncodeError):
        return "A name or path is not in this locale's encoding. Set LANG to your terminal's, or use ASCII."
    if isinstance(error, MemoryError):
        return "Out of memory. Run it again in a job with more, or on a coarser grid."
    if isinstance(error, ImportError):
        return f"A package is missing or broken: {error}. Run `meiyu doctor`."
    places = [f"{Path(at.filename).name}:{at.lineno}" for at in traceback.extract_tb(error.__traceback__)]
    return (
        f"{type(error).__name__}: {error}. Run `meiyu doctor`; if it finds nothing, "
        f"this is a fault in meiyu, at {' > '.join(places[-3:])}."
    )
