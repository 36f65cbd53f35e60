"""NetCDF: CF in general, and the layouts of C3S, ERA5, NOAA PSL, the IRI and CMIP in particular."""

from .reader import read

__all__ = ["read"]
