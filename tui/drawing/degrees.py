"""Places in words."""


def latitude(lat: float) -> str:
    return f"{round(abs(lat), 2):g}" + ("" if lat == 0 else "N" if lat > 0 else "S")


def longitude(lon: float) -> str:
    lon = (lon + 180) % 360 - 180
    return f"{round(abs(lon), 2):g}" + ("" if lon in (0, -180) else "E" if lon > 0 else "W")


def place(lat: float, lon: float) -> str:
    return f"{latitude(lat)} {longitude(lon)}"


def area(box: tuple[float, float, float, float]) -> str:
    south, north, west, east = box
    return f"{latitude(south)}–{latitude(north)}, {longitude(west)}–{longitude(east)}"
