"""Small synthetic files that were once misread, each with its right reading."""

import json
from pathlib import Path

import pytest

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.sources.references import read_tables

FOLDER = Path(__file__).with_name("misread")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_right_reading(name):
    expected = EXPECTED[name]
    if "refused" in expected:
        with pytest.raises(UserError, match=f": .*{expected['refused']}"):
            read_tables(FOLDER / name)
    else:
        assert read_tables(FOLDER / name) == [Table.of(**table) for table in expected["tables"]]
