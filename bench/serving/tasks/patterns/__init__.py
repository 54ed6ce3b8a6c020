"""Models of questions, with the examples that they hold."""

from twinbench.serving.tasks.patterns.model import PatternModel

MODEL = PatternModel
