"""`sketch`'s signals with a sentence encoder's, for pairs and for search. See docs/reference/hybrid.md."""

from twinbench.methods.tables.hybrid.config import HybridConfig
from twinbench.methods.tables.hybrid.method import Hybrid

__all__ = ["Hybrid", "HybridConfig"]
