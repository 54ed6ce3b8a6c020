"""Siamese Networks for Semantic Pattern Similarity (Benajiba et al.)."""

from twinbench.methods.patterns.sps.config import SpsConfig
from twinbench.methods.patterns.sps.method import AcceptAll, Sps

__all__ = ["AcceptAll", "Sps", "SpsConfig"]
