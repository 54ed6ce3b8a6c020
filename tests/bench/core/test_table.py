import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.core.table import Table

TEXT = st.text("a\0\x01\n東\ud83d", max_size=3)


@given(st.lists(st.lists(TEXT, min_size=1, max_size=3), min_size=1, max_size=3), TEXT, st.booleans())
def test_any_table_survives_packing(rows, caption, compress):
    table = Table(caption, Table.of(rows).rows, 7, 2**64 - 1, "Sales")
    assert vars(Table.unpack(table.pack(compress=compress))) == vars(table)


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data.replace(b"Oslo", b"Os\0\0")])
def test_damaged_bytes_give_no_table(damage):
    with pytest.raises(ValueError, match="damaged"):
        Table.unpack(damage(Table.of([["Oslo"]]).pack(compress=False)))


def test_where_a_table_comes_from_is_not_its_content():
    plain, sample = Table.of([["a"], ["1"]]), Table("", (("a",), ("1",)), 9, 5, "Sales")
    assert (plain, plain.digest) == (sample, sample.digest)
    assert (plain.row_count, sample.row_count) == (1, 9)
