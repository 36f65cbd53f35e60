"""What was issued for this case, and how issued forecasts have done."""

from collections.abc import Iterator
from dataclasses import replace

from ....engine.results.issued import Issued, TrackRecord
from ...views import issued as view
from ...views import words
from ..page import Block, Note


def version(issued: Issued | None) -> Iterator[Block]:
    if issued:
        yield view.stamp(issued)
        yield f"It was for {words.case_title(issued.case)}. {words.origin_line(issued.origin)}."
        yield Note(
            "The rest of this report is made from today's data and model. These are the issued numbers."
        )
        yield view.issued_sheet(issued)


def track_record(record: TrackRecord) -> Iterator[Block]:
    yield view.track_sheet(record)
    yield replace(view.tallies_sheet(record), notes=record.notes)
