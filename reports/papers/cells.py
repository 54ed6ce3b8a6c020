"""A paper's figure as a cell beside ours."""

from twinbench.reports.tables.sheet import Cell
from twinbench.reports.tables.wording import percent, points


def quotation(ours: float, theirs: float, digits: int) -> Cell:
    """A quoted figure in percent, with the difference from ours as printed. `ours` is a fraction."""
    difference = points((float(percent(ours, digits)) - theirs) / 100, digits)
    return Cell(
        f"{theirs:.{digits}f}",
        theirs,
        detail=f"({difference})",
        extras={"ours minus quoted": float(difference)},
    )
