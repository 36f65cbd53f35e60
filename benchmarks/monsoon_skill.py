"""The monsoon's skill for the four indices at the five leads, as the tables of docs/monsoon.md.

python -m benchmarks.monsoon_skill WORKSPACE FIRST LAST
"""

import sys
from itertools import product

import numpy as np

from meiyu.engine import Workbench
from meiyu.engine.monsoon.names import INDICES, LEADS
from meiyu.engine.results.monsoon import Monsoon


def _row(*cells: object) -> None:
    texts = (f"{cell:z.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def _head(*names: str) -> None:
    _row(*names)
    _row("---", *["--:"] * (len(names) - 1))


def _cc(result: Monsoon, method: str) -> float:
    cc = result.skill[method].cc
    return cc.value if cc else np.nan


def main(workspace: str, first: str, last: str) -> None:
    bench, results = Workbench(workspace), []
    _head(
        "Index", "Lead", "Nested", "As published", "Noise floor", "p, nested", "Nested RMSE", "Climatology's"
    )
    for index, lead in product(INDICES, LEADS):
        results.append(result := bench.monsoon(index, lead, (int(first), int(last))))
        floor, errors = result.noise_floor, (result.skill[name].rmse for name in ("nested", "climatology"))
        figures = _cc(result, "nested"), _cc(result, "as_published"), floor.cc, floor.p_nested
        _row(index, lead, *figures, *(f"{error:.1f}%" for error in errors))
    columns = [(_cc(r, "nested"), _cc(r, "as_published"), r.noise_floor.cc) for r in results]
    _row("Mean", "", *np.mean(columns, axis=0), "", "", "")
    print()
    _head("Method", "Mean correlation", "Mean MSSS", "Beats climatology")
    for method in results[0].skill:
        scored = [result for result in results if method in result.skill]
        gains = np.array([result.skill[method].msss for result in scored], float)
        correlation = np.mean([_cc(result, method) for result in scored])
        _row(f"`{method}`", correlation, gains.mean(), f"{(gains > 0).sum()} of {len(gains)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
