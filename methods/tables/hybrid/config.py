"""The options of `hybrid`."""

from typing import Literal

from pydantic import Field

from twinbench.methods.tables.word_sums import WordVectorConfig

Lexical = Literal["words", "names", "subject", "numbers", "cells"]
Semantic = Literal["sketch", "embeddings", "topics", "matches"]
Kind = Literal["lexical", "semantic"]


class HybridConfig(WordVectorConfig):
    """`vectors` and `dimensions` serve the word-to-word matches alone."""

    without: Lexical | Semantic | Kind | None = Field(
        None, description="For pairs: features to leave out, for an ablation"
    )
    penalty: float | None = Field(
        None, gt=0, description="For pairs: the L2 penalty on the weights; by default, cross-validated"
    )
    expand: bool = Field(True, description="In search, let tables' neighbours count too")
