from twinbench.core.table import Table
from twinbench.datasets.tables.wikipedia import Wikipedia
from twinbench.datasets.unlabelled import unlabelled_tables, without_overlaps


def lakes(*numbers, name="Pine Lake"):
    return Table.of([["Lake", "Depth"], *([name, str(number)] for number in numbers)])


def test_half_the_rows_of_either_table_is_an_overlap():
    apart = [lakes(1, 5, 6), lakes(7, 8), lakes()]
    overlapping = [lakes(1, 9), lakes(1, 2, *range(10, 30)), lakes(4, 3, name="pine-lake")]
    assert without_overlaps(overlapping + apart, [lakes(1, 2, 3, 4)]) == apart


def test_rows_shared_with_different_tables_do_not_add_up():
    assert without_overlaps([lakes(1, 2, 3, 4)], [lakes(1, 5, 6), lakes(2, 7, 8)]) == [lakes(1, 2, 3, 4)]


def test_wikipedias_tables_are_kept_out_of_pretraining(mirror):
    assert len(unlabelled_tables(Wikipedia().load().tables.values())) == 18_585 - 22
