"""Magneto (Liu et al., PVLDB 2025): its zero-shot retriever, with its re-ranking by an assignment."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.methods.columns.base import Column, CompetitionOption, ThresholdOption
from twinbench.methods.columns.encoded import EncodedConfig, EncodedMatcher
from twinbench.methods.features.values import ColumnValues, read_column

LOWEST_COSINE = 0.1
KEY_SHARE = 0.8  # a column with more distinct values for each row is a key
# Magneto's words for a missing value and for a key, less the phrases that occur only in its own benchmark.
MISSING = frozenset(
    [
        "unknown",
        "not reported",
        "not applicable",
        "not available",
        "not collected",
        "not recorded",
        "not provided",
        "not defined",
        "not otherwise specified",
        "nos",
        "not allowed to collect",
        "missing",
        "unspecified",
        "undetermined",
        "indeterminate",
        "no data",
        "unavailable",
        "empty",
        "undefined",
        "other",
        "other, specify",
    ]
)
KEY_AFFIXES = ("id", "identifier", "key", "uuid", "gid", "sid", "token", "serial", "code", "hash", "slug")
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_SIGNS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


class MagnetoConfig(EncodedConfig):
    """The options of `magneto`. But for the threshold, which it lacks, the defaults are its authors'."""

    encoder: str = Field(
        "all-mpnet-base-v2", min_length=1, description=EncodedConfig.model_fields["encoder"].description
    )
    max_tokens: int = Field(384, ge=8, description="Where a column's text is cut")
    values: int = Field(10, ge=2, description="The most distinct values that are read of a column")
    candidates: int = Field(20, ge=1, description="The nearest right columns that each left column keeps")
    competition: CompetitionOption = "assignment"
    threshold: ThresholdOption = 0.627


class Magneto(EncodedMatcher):
    """Magneto, zero-shot and without a language model as re-ranker.

    MPNet embeds each column's name, guessed type and ten values. A left column keeps its twenty nearest right
    columns, and equal names score 1. The best one-to-one assignment then ranks above all other pairs. It is
    written anew. Unlike theirs, it keeps the letters of every script.
    """

    config: MagnetoConfig

    def text(self, column: Column) -> str:
        """The name, the type and the values, between the encoder's own separator tokens."""
        tokenizer = self.encoder.tokenizer
        opening, separator = (
            "".join(tokenizer.pieces[piece] for piece in marks)
            for marks in (tokenizer.opening, tokenizer.closing)
        )
        name = column[0]
        cells = ["" if cell.lower() in MISSING else cell for cell in column[1:]]
        read = read_column(cells)
        if read.kind == "number":
            values = [value for value in read.values if value]
        else:
            filled = (cell for cell, value in zip(cells, read.values, strict=True) if value)
            values = [value for cell in filled if (value := _cleaned(_CAMEL_CASE.sub(" ", cell)))]
        sample = separator.join(_sample(values, self.config.values))
        parts = f"Column: {name}", f"Type: {_guessed_type(name, read)}", f"Values: {sample}"
        return opening + "".join(part + separator for part in parts)

    def similarities(self, left: Sequence[Column], right: Sequence[Column]) -> Floats:
        """The cosines of each left column's candidates, and 0 for the other pairs."""
        scores = super().similarities(left, right).astype(float)
        scores[scores < LOWEST_COSINE] = 0
        left_names, right_names = (np.array([_cleaned(each[0]) for each in side]) for side in (left, right))
        scores[(left_names[:, None] == right_names) & (right_names != "")] = 1
        last_kept = np.sort(scores, axis=1)[:, [-min(self.config.candidates, len(right))]]
        return np.where(scores >= last_kept, scores, 0)


def _cleaned(text: str) -> str:
    cleaned: str = _SIGNS.sub(" ", text).strip().lower()
    return cleaned


def _sample(values: Sequence[str], size: int) -> list[str]:
    """Half are the commonest values, and half are evenly spaced among the distinct ones, in row order."""
    counts = Counter(values)
    distinct = list(counts)
    if len(distinct) <= size:
        return sorted(distinct)
    commonest = [value for value, _ in counts.most_common(size // 2)]
    spaced_count = size - len(commonest)
    spaced = distinct[:: len(distinct) // spaced_count][:spaced_count]
    return sorted({*commonest, *spaced})


def _guessed_type(name: str, column: ColumnValues) -> str:
    """Magneto's types. It takes genes, dates and some keys from the name."""
    for named_type in ("gene", "date"):
        if named_type in name.lower():
            return named_type
    distinct = set(column.values) - {""}
    if not distinct:
        return "unknown"
    is_measured = column.kind == "number" and any("." in value for value in distinct)
    if len(distinct) > KEY_SHARE * len(column.values) and not is_measured:
        return "key"
    if name.lower().startswith(KEY_AFFIXES) or name.lower().endswith(KEY_AFFIXES):
        return "key"
    return {"number": "numerical", "flag": "binary"}.get(column.kind, "categorical")
