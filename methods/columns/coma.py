"""COMA (Do and Rahm, VLDB 2002), as the valentine package implements it."""

from pathlib import Path
from typing import Any

from pydantic import Field

from twinbench.core.files import atomic_file, cache_dir
from twinbench.methods.columns.base import MatcherConfig, TemperatureOption, ThresholdOption
from twinbench.methods.columns.valentine_matcher import ValentineMatcher

# NLTK's English list, which comes from the Snowball project. Its words with an apostrophe are left out,
# since valentine splits words there.
_STOP_WORDS = Path(__file__).with_name("stop-words.txt")


class ComaConfig(MatcherConfig):
    """The options of `coma`."""

    instance_weight: float = Field(
        1, ge=0, description="Of the values, beside 1 for each matcher of names. With 0, no value is read"
    )
    delta: float = Field(
        1,
        gt=0,
        le=1,
        description="A pair is kept if it is within this share of both its columns' best scores",
    )
    temperature: TemperatureOption = 0.03
    threshold: ThresholdOption = 0


class Coma(ValentineMatcher):
    """COMA 3.0, run by the valentine package.

    It averages trigram similarities of the columns' names and paths with a tf-idf similarity of their values.
    Of the values it reads only ASCII letters and digits. It needs the `valentine` extra.
    """

    config: ComaConfig

    def algorithm(self) -> Any:
        """Valentine's COMA. It reads the values unless they have no weight."""
        from valentine import algorithms

        _offer_stop_words()
        weight = self.config.instance_weight
        return algorithms.Coma(use_instances=weight > 0, instance_weight=weight, delta=self.config.delta)


def _offer_stop_words() -> None:
    """Let NLTK find the one list that COMA needs. Otherwise valentine downloads four corpora to get it."""
    import nltk

    folder = cache_dir() / "nltk_data"
    file = folder / "corpora" / "stopwords" / "english"
    if not file.is_file():
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(file) as draft:
            draft.write_bytes(_STOP_WORDS.read_bytes())
    if str(folder) not in nltk.data.path:
        nltk.data.path.append(str(folder))
