"""A fast table method that needs no labels and no transformer. See docs/reference/sketch.md."""

from twinbench.methods.tables.sketch.method import Sketch, SketchConfig

__all__ = ["Sketch", "SketchConfig"]
