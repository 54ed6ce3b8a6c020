"""The text of a whole column of Arrow's values, as `value_text` gives that of one value."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.sampling.batches import text_array

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_EMPTY = text_array([""])[0]  # given a Python string, Arrow would import pandas


def column_text(values: Any) -> Any:
    """An Arrow array of strings, in which a missing value is empty. Arrow writes what it can itself."""
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        if len(values.dictionary) > len(values) and kind.value_type != pa.string_view():
            return column_text(values.dictionary_decode())
        return column_text(values.dictionary).take(values.indices).fill_null(_EMPTY)
    if types.is_floating(kind):
        return _float_text(values)
    if types.is_timestamp(kind):
        return _timestamp_text(values)
    if types.is_boolean(kind):
        return pc.ascii_capitalize(values.cast(pa.string())).fill_null(_EMPTY)
    if types.is_decimal(kind):
        return _decimal_text(values)
    if types.is_date(kind):
        return _with_infinities(values.cast(pa.string())).fill_null(_EMPTY)
    if types.is_integer(kind) or kind in _STRINGS:
        return values.cast(pa.string()).fill_null(_EMPTY)
    return text_array(map(value_text, values.to_pylist()))


def text_table(columns: list[Any]) -> Any:
    """An Arrow table of these columns of text, as `tidy_tables` takes it."""
    return pa.Table.from_arrays(columns, names=[""] * len(columns))


def _float_text(values: Any) -> Any:
    """Arrow and Python differ in when they write an exponent, so Python writes the very large and small."""
    texts = values.cast(pa.string())
    sizes = np.abs(values.to_numpy(zero_copy_only=False), dtype=float)
    unusual = pa.array(~(((sizes >= 1e-4) & (sizes < 1e10)) | (sizes == 0)))
    written = (value_text(float(text or "nan")) for text in texts.filter(unusual).to_pylist())
    return pc.replace_with_mask(texts, unusual, text_array(written))


def _decimal_text(values: Any) -> Any:
    """Arrow writes a zero with ten decimals as 0E-10."""
    texts = values.cast(pa.string()).fill_null(_EMPTY)
    has_exponent = pc.match_substring(texts, "E")
    written = map(value_text, values.filter(has_exponent).to_pylist())
    return pc.replace_with_mask(texts, has_exponent, text_array(written))


def _timestamp_text(values: Any) -> Any:
    zone = values.type.tz
    if zone not in (None, "UTC"):
        try:
            return text_array(map(value_text, values.to_pylist()))
        except OverflowError:  # the last day of 9999, which stands for "never", may be in 10000 there
            pass
    unit = values.type.unit
    texts = _with_infinities(values.cast(pa.timestamp(unit)).cast(pa.string()))
    if unit == "ms":
        texts = pc.replace_substring_regex(texts, r"\.\d+$", r"\0000")
    if unit == "ns":
        texts = pc.replace_substring_regex(texts, "000$", "")
    texts = pc.replace_substring_regex(texts, r"\.000000$", "")
    if zone is None:
        return pc.replace_substring_regex(texts, " 00:00:00$", "").fill_null(_EMPTY)
    return pc.replace_substring_regex(texts, r"\d$", r"\0+00:00").fill_null(_EMPTY)


def _with_infinities(dates: Any) -> Any:
    """Databases export an infinite date as the largest that can be stored, which Arrow can't write."""
    return pc.replace_substring_regex(dates, r"^<value out of range: (-?)\d+>$", r"\1infinity")
