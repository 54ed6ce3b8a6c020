import pytest

from twinbench.core.contracts import Context
from twinbench.methods.tables.sketch import Sketch, SketchConfig


@pytest.fixture(scope="session")
def sketch(minilm):
    """Unfitted. Copy it before fitting."""
    return Sketch.create(SketchConfig(), Context())
