"""A classifier of patterns that answers with a known question."""

from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.method import SpsPlus

__all__ = ["SpsPlus", "SpsPlusConfig"]
