import numpy as np
import pytest

from twinbench.core.contracts import Context
from twinbench.datasets.tables.pmc import Pmc
from twinbench.methods.encoders.minilm import IDENTITY, REVISION


def test_encoding_captions_and_bodies(mirror, minilm, speedup, finding):
    library = pytest.importorskip("sentence_transformers")
    # Both sides run torch's own operators: no kernels are fetched from the hub.
    reference = library.SentenceTransformer(
        IDENTITY.name, revision=REVISION, device="cpu", model_kwargs={"use_kernels": False}
    )
    tables = list(Pmc().load().tables.values())[::8]
    bodies = [" ".join(cell for row in table.rows for cell in row) for table in tables]
    # Distinct texts, so that nothing is won by skipping repeats.
    texts = list(dict.fromkeys([table.caption for table in tables] + bodies))

    vectors, expected = speedup(
        "MiniLM beside sentence-transformers",
        lambda: minilm.encode(texts, Context(use_cache=False)),
        lambda: reference.encode(texts, show_progress_bar=False),
        target=1,
        rounds=2,
        plain_rounds=2,
    )
    difference = float(np.abs(vectors - expected).max())
    finding(
        "MiniLM's largest difference, in units of 1e-4",
        difference / 1e-4,
        1,
        f"{difference:.1e}",
        at_most=True,
    )
    assert difference < 1e-4
