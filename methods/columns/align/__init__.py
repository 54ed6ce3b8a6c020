"""`align` and `align-plus`: column matchers that weigh many similarities, and let columns compete."""

from twinbench.methods.columns.align.method import Align
from twinbench.methods.columns.align.plus import AlignPlus

__all__ = ["Align", "AlignPlus"]
