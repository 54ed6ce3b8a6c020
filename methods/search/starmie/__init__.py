"""A small stand-in for Starmie (Fan, Wang, Li, Zhang and Miller, VLDB 2023)."""

from twinbench.methods.search.starmie.method import StarmieMini

__all__ = ["StarmieMini"]
