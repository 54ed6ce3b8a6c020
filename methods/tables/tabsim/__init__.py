"""TabSim (Habibi, Starlinger and Leser 2020, arXiv 2008.10856) and its two variants."""

from twinbench.methods.tables.tabsim.method import TabSim, TabSimC, TabSimL

__all__ = ["TabSim", "TabSimC", "TabSimL"]
