"""Progress bars and notices, on standard error so that standard output stays parseable."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from twinbench.core.problems import one_line

console = Console(stderr=True, highlight=False, markup=False, emoji=False)
_bars = Progress(
    BarColumn(16, table_column=Column(no_wrap=True)),
    TaskProgressColumn(),
    TimeElapsedColumn(table_column=Column(no_wrap=True)),
    # Only the text wraps, so that a long title doesn't squeeze out the bar.
    TextColumn("{task.description}  {task.fields[note]}", markup=False, table_column=Column()),
    console=console,
    transient=True,
    redirect_stdout=False,
)


def notice(message: str) -> None:
    """Print lines for the user, which may quote their text."""
    console.print("\n".join(map(one_line, message.split("\n"))), soft_wrap=True)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount=1, note="", total=None)`. Bars nest. They are drawn on a terminal only."""
    bar = _bars.add_task(one_line(description), total=total, note="")

    def advance(amount: float = 1, note: str = "", total: float | None = None) -> None:
        _bars.update(bar, advance=amount, note=one_line(note), total=total)

    if console.is_terminal:
        _bars.start()
    try:
        yield advance
    finally:
        _bars.remove_task(bar)
        if console.is_terminal and not _bars.tasks:
            _bars.stop()
