"""The numbers that CSV and NetCDF exports hold for each point and region, with their CF attributes."""

_RAIN = {"standard_name": "lwe_thickness_of_precipitation_amount", "units": "mm"}

QUANTITIES: dict[str, dict[str, str]] = {
    "anomaly_pct": {"long_name": "forecast rain anomaly, as a percentage of the normal", "units": "percent"},
    "anomaly_std": {"long_name": "forecast rain anomaly, standardised", "units": "1"},
    "mm": {"long_name": "forecast rain over the season", **_RAIN, "cell_methods": "time: sum"},
    "normal_mm": {"long_name": "normal rain over the season", "units": "mm"},
    "p_below": {"long_name": "probability of the dry tercile", "units": "1"},
    "p_normal": {"long_name": "probability of the middle tercile", "units": "1"},
    "p_above": {"long_name": "probability of the wet tercile", "units": "1"},
    "p_exceed": {"long_name": "probability of more rain than the threshold", "units": "1"},
    "raw_pct": {"long_name": "the forecast systems' own rain anomaly", "units": "percent"},
    "observed_pct": {"long_name": "observed rain anomaly", "units": "percent"},
    "correlation": {"long_name": "correlation of cross-validated hindcasts with observed rain", "units": "1"},
    "skilful": {"long_name": "whether that correlation is above zero at the one-sided 95% level"},
}
