"""Which months of ERA5 a workspace lacks."""

from collections.abc import Iterator
from functools import cache

from ..months import Month
from ..workspace import Workspace
from .orders import ERA5, area, is_global, is_offered, monsoon_reanalysis, orders_for
from .tasks import Offered, Task, Wishes, span

SOURCE = "era5"
# The satellite era, and the start of the monsoon's rain record.
_FIRST_YEAR = 1979
_EARLIEST_YEAR = 1940
# The newest months are preliminary, and may be revised.
_PRELIMINARY_MONTHS = 3


def plan(workspace: Workspace, wishes: Wishes, offered: Offered, today: Month) -> Iterator[Task]:
    """A variable that only another source holds is left to that source."""
    settings, holdings = workspace.settings, workspace.holdings("reanalysis")
    own = {holding.variable: holding for holding in holdings if holding.source == SOURCE}
    elsewhere = {holding.variable for holding in holdings} - own.keys()
    worldwide = {name for name, holding in own.items() if is_global(holding)}
    # Fields that an earlier fetch got for the monsoon are kept up to date with the rest.
    monsoon = {name for name in monsoon_reanalysis(settings) if wishes.monsoon or name in worldwide}
    wanted = {*settings.predictors, *monsoon}
    first = Month(max(min(_FIRST_YEAR, settings.climatology[0]), _EARLIEST_YEAR), 1)
    newest = cache(lambda dataset: _newest_month(dataset, offered, today))

    groups: dict[tuple[tuple[Month, ...], bool, bool], list[str]] = {}
    for variable in sorted(filter(is_offered, wanted - elsewhere)):
        if (last := newest(ERA5.dataset(variable))) is None:
            continue
        holding = own.get(variable)
        widen = bool(holding and variable in monsoon - worldwide)
        kept = set(holding.months) if holding and not widen else set()
        if wishes.refresh:
            kept -= {last.plus(-back) for back in range(_PRELIMINARY_MONTHS)}
        since = min(first, holding.months[0]) if holding and widen else first
        months = [Month.from_serial(serial) for serial in range(since.serial, last.serial + 1)]
        if lacking := tuple(month for month in months if month not in kept):
            whole = variable in monsoon | worldwide
            groups.setdefault((lacking, whole, widen or wishes.refresh), []).append(variable)

    for (months, whole, replace), variables in groups.items():
        by_year: dict[str, tuple[str, ...]] = {}
        for month in months:
            by_year[str(month.year)] = (*by_year.get(str(month.year), ()), f"{month.month:02d}")
        orders = []
        for its_months in dict.fromkeys(by_year.values()):
            years = [year for year in by_year if by_year[year] == its_months]
            keys = {"year": years, "month": list(its_months), "time": ["00:00"]}
            orders += orders_for(ERA5, variables, keys, None if whole else area(settings.domain))
        period = (
            span(by_year) if len(months) > 12 else " to ".join(map(str, sorted({min(months), max(months)})))
        )
        yield Task("reanalysis", SOURCE, period, tuple(variables), orders, replace=replace)


def _newest_month(dataset: str, offered: Offered, today: Month) -> Month | None:
    selection = {"product_type": [ERA5.product_type]}
    years = offered(dataset, selection).get("year")
    if years is None:
        return today.plus(-2)
    if not years:
        return None
    months = offered(dataset, selection | {"year": [max(years)]}).get("month")
    return Month(int(max(years)), max(map(int, months or ["12"])))
