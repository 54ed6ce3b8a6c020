from twinbench.core.excerpt import Excerpt
from twinbench.core.mistakes import Side
from twinbench.core.table import Table


def test_a_sample_is_described_by_the_size_of_its_whole_table():
    sample = Table("Rivers", (("river",), ("Danube",)), sampled_from=4_999)
    assert Side.of(Excerpt.of("rivers", sample)).note == "5,000 rows × 1 column; the first 2 × 1 are shown"
