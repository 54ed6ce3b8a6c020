"""The built-in methods of the column task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "align": ("align:Align", "Ours: names, values and context, with no transformer"),
    },
)
