"""A paper's figure as a cell beside ours."""

from twinbench.reports.tables.sheet import Cell
from twinbench.reports.tables.wording import percent, points


def quotation(ours: float, theirs: float, digits: int) -> Cell:
    """`ours` is a fraction, and `theirs` is in percent. The difference is that of the printed figures."""
    difference = points((float(percent(ours, digits)) - theirs) / 100, digits)
    return Cell(
        f"{theirs:.{digits}f}",
        theirs,
        detail=f"({difference})",
        extras={"ours minus quoted": float(difference)},
    )
