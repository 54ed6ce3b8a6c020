import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.core.table import Table

TEXT = st.text("a\0\x01\n東\ud83d", max_size=3)


@given(st.lists(st.lists(TEXT, min_size=1, max_size=3), min_size=1, max_size=3), TEXT, st.booleans())
def test_any_table_survives_packing(rows, caption, compress):
    table = Table(caption, Table.of(rows).rows, 7, 2**64 - 1, "Sales", "ab12", ";")
    assert vars(Table.unpack(table.pack(compress=compress))) == vars(table)


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data.replace(b"Oslo", b"Os\0\0")])
def test_damaged_bytes_give_no_table(damage):
    with pytest.raises(ValueError, match="damaged"):
        Table.unpack(damage(Table.of([["Oslo"]]).pack(compress=False)))


def test_where_a_table_comes_from_is_not_its_content():
    plain, sample = Table.of([["a"], ["1"]]), Table("", (("a",), ("1",)), 9, 5, "Sales")
    assert (plain, plain.digest) == (sample, sample.digest)
    assert (plain.row_count, sample.row_count) == (1, 9)


def test_a_sample_in_the_first_packed_form_is_known_to_lack_a_digest():
    sample = Table.unpack(b"T1" + zlib.compress(b'["", 1, "|", 9, 5, ""]\na|1'))
    assert (sample.rows, sample.row_count, sample.exact_digest) == ((("a",), ("1",)), 9, None)


def exact(*lines):
    return Table.of(line.split(",") for line in lines).exact_digest


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["debit,credit", "5,"], ["debit,credit", ",5"]),
        (["from,to", "Oslo,Lima"], ["to,from", "Oslo,Lima"]),
        (["zip", "01234"], ["zip", "1234"]),
        (["host", "10.0.0.1"], ["host", "10.0.0.10"]),
        (["a", "x"], ["A", "x"]),
        (["a", "NA", "1"], ["a", "", "1"]),
        (["a", "x", "x", "y"], ["a", "x", "y", "y"]),
        (["a,b", "1,"], ["a", "1"]),
        (["a,b", "1,2", "3,4"], ["a,b", "1,4", "3,2"]),
        (["a,a", "1,2", "3,4"], ["a,a", "1,2", "4,3"]),
        (["a,,", "0,1,2", "0,3,4"], ["a,,", "0,1,2", "0,4,3"]),
        (["a,a,a,a", *["1,1,0,0", "0,0,1,1"] * 2], ["a,a,a,a", "1,1,0,0", "0,0,1,1", "1,0,1,0", "0,1,0,1"]),
    ],
)
def test_tables_that_differ_have_different_exact_digests(first, second):
    assert exact(*first) != exact(*second)


@given(st.randoms(), st.lists(st.sampled_from(["a", "b", ""]), min_size=1, max_size=5))
def test_the_exact_digest_ignores_the_order_of_rows_and_columns(generator, header):
    body = [[f"{row} {column}" for column in range(len(header))] for row in range(4)]
    order = generator.sample(range(len(header)), len(header))
    shuffled = [[row[column] for column in order] for row in (header, *generator.sample(body, 4))]
    assert Table.of(shuffled, "a caption").exact_digest == Table.of([header, *body]).exact_digest
