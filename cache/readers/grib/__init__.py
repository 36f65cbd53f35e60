"""GRIB: C3S seasonal forecasts, ERA5, and other monthly means."""

from ...errors import MeiyuError
from ...extras import install_command

try:
    import eccodes  # noqa: F401
except (ImportError, RuntimeError) as error:
    raise MeiyuError(f"reading GRIB needs ecCodes. Install it with: {install_command('grib')}") from error

from .reader import read

__all__ = ["read"]
