"""Issued records to and from the workspace."""

import json
from datetime import datetime

from pydantic import ValidationError

from ...cache.errors import MeiyuError
from ...cache.months import Month, Season
from ...cache.workspace import Workspace
from ..results.case import Case
from ..results.issued import Issued
from .names import record_name


def append(workspace: Workspace, record: Issued) -> Issued:
    """The record as it will be read again, with the version that it was given."""
    fields = json.loads(record.model_dump_json(exclude={"name", "version"}))
    readable = Issued.model_validate({**fields, "name": record.name, "version": 0})
    return readable.model_copy(update={"version": workspace.issued.append(record.name, fields)})


def read(workspace: Workspace, name: str, version: int) -> Issued:
    try:
        return Issued.model_validate(
            {**workspace.issued.read(name, version), "name": name, "version": version}
        )
    except ValidationError as error:
        raise MeiyuError(
            f"Version {version} of {name} was issued by a newer meiyu. Upgrade to read it."
        ) from error


def find(workspace: Workspace, case: Case, version: int | None = None) -> Issued | None:
    name = record_name(case.season, case.year, case.start)
    newest = workspace.issued.newest(name)
    return read(workspace, name, newest if version is None else version) if newest else None


def real_time(record: Issued) -> bool:
    """Whether it was issued by the end of its season's first month, for a year that no fit had seen."""
    when, case = datetime.fromisoformat(record.issued_at), record.case
    first = Season.parse(case.season).months(case.year)[0]
    return record.origin.sample == "new" and Month(when.year, when.month) <= first
