"""What to run next, as lines that can be pasted."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.segment import Segment

from ..drawing import look


class NextSteps:
    def __init__(self, program: str, steps: Iterable[tuple[str, str]]) -> None:
        """`program` is how the user calls meiyu on this workspace. A step is its arguments and its reason."""
        self._program, self._steps = program, list(steps)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield look.text("Next")
        for arguments, why in self._steps:
            # Rich would wrap inside a long path. The shell joins these lines again.
            fits = cell_len(f"  {self._program} {arguments}") <= options.max_width
            lines = [f"{self._program} {arguments}"] if fits else [f"{self._program} \\", f"  {arguments}"]
            for line in lines:
                yield from (Segment(look.plain(f"  {line}")), Segment.line())
            yield Padding(look.text(why), (0, 0, 0, 6), expand=False)
