"""GRIB: C3S seasonal forecasts, ERA5, and other monthly means."""

from ...errors import MeiyuError

try:
    import eccodes  # noqa: F401
except (ImportError, RuntimeError) as error:
    raise MeiyuError("reading GRIB needs ecCodes. Install it with: pip install 'meiyu[grib]'") from error

from .reader import read

__all__ = ["read"]
