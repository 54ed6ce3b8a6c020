"""A small learned model over several similarities of two tables. See docs/hybrid.md."""

from twinbench.methods.tables.hybrid.method import Hybrid, HybridConfig

__all__ = ["Hybrid", "HybridConfig"]
