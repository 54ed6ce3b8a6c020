"""D3L (Bogatu, Fernandes, Paton and Konstantinou, ICDE 2020): five kinds of evidence about columns."""

from twinbench.methods.search.d3l.method import D3L

__all__ = ["D3L"]
