"""The cached data: immutable NetCDF files, and the manifest that lists them."""
