"""Similarity Flooding (Melnik, Garcia-Molina and Rahm, ICDE 2002), as the valentine package implements it."""

from typing import Any, Literal

from pydantic import Field

from twinbench.methods.columns.base import MatcherConfig, StrengthOption, TemperatureOption, ThresholdOption
from twinbench.methods.columns.valentine_matcher import ValentineMatcher


class FloodingConfig(MatcherConfig):
    """The options of `similarity-flooding`."""

    names: Literal["prefix_suffix", "prefix_suffix_tfidf", "levenshtein"] = Field(
        "prefix_suffix_tfidf", description="The similarity of two names, from which the flooding starts"
    )
    strength: StrengthOption = 4
    temperature: TemperatureOption = 0.003
    threshold: ThresholdOption = 0.002


class SimilarityFlooding(ValentineMatcher):
    """Similarity Flooding, run by the valentine package.

    Each table is a graph of its columns' names and types. The similarities of the names spread through the
    two graphs until they settle. It reads values only for their type, and needs the `valentine` extra.
    """

    config: FloodingConfig

    def algorithm(self) -> Any:
        """Valentine's Similarity Flooding, with its default policy and formula."""
        from valentine import algorithms

        return algorithms.SimilarityFlooding(
            string_matcher=algorithms.StringMatcher[self.config.names.upper()]
        )
