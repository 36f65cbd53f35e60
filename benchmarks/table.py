"""The rows of `benchmarks.commands` as Markdown."""

from collections.abc import Iterator

from .workspaces import TENFOLD

# Below this, a ratio of two times is mostly noise.
_LEAST_SECONDS = 0.1


def _runs(row: dict) -> dict[str, dict]:
    return {run: row[run] for run in ("cold", "warm") if run in row}


def _cell(row: dict | None) -> str:
    if row is None or "refused" in row:
        return "refused" if row else ""
    seconds = (row.get(run, {}).get("seconds") for run in ("cold", "warm"))
    return " / ".join(
        "–" if s is None else f"{s:.{0 if s >= 10 else 1 if s >= 0.1 else 2}f}" for s in seconds
    )


def _peak(rows: list[dict]) -> str:
    peaks = [usage["peak_mb"] for row in rows for usage in _runs(row).values()]
    return f"{max(peaks) / 1000:.1f}" if peaks else ""


def _growth(found: dict[tuple[str, str], dict]) -> Iterator[str]:
    for large, small in TENFOLD.items():
        pairs = [
            (f"`{name}` {run}", usage, found[small, name][run])
            for (workspace, name), row in found.items()
            for run, usage in _runs(row).items()
            if workspace == large and run in found.get((small, name), {})
        ]
        for key, what, least in (("seconds", "time", _LEAST_SECONDS), ("peak_mb", "memory", 0)):
            if ratios := [(big[key] / usual[key], name) for name, big, usual in pairs if big[key] >= least]:
                yield "- From {} to {}, {} grows at most {:.1f} times: {}.".format(
                    small, large, what, *max(ratios)
                )


def markdown(rows: list[dict]) -> str:
    found = {(row["workspace"], row["name"]): row for row in rows}
    spaces, names = (list(dict.fromkeys(row[key] for row in rows)) for key in ("workspace", "name"))
    lines = [["Seconds, cold / warm", *spaces, "Peak GB"], ["---"] * (len(spaces) + 2)]
    for name in names:
        cells = [_cell(found.get((space, name))) for space in spaces]
        lines.append([f"`{name}`", *cells, _peak([row for row in rows if row["name"] == name])])
    lines.append(["Peak GB", *(_peak([row for row in rows if row["workspace"] == s]) for s in spaces), ""])
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", *_growth(found)])
