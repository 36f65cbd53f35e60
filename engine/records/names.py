"""What a forecast is filed under."""


def record_name(season: str, year: int, start: str | None) -> str:
    """A season has one forecast from each start. Another region, model or set of systems amends it."""
    return f"{season}-{year}_from-{start or 'reanalysis'}"
