import numpy as np
import pytest

from support.reference_vectors import TEXTS, reference_model
from twinbench.core.contracts import Context
from twinbench.datasets.tables.pmc import Pmc
from twinbench.methods.encoders.identity import PINNED
from twinbench.methods.encoders.loading import load_encoder
from twinbench.methods.tables.outline import table_text

FRESH = Context(use_cache=False)
# As many tables as take each model a few seconds.
TABLES = {"all-MiniLM-L6-v2": 128, "all-mpnet-base-v2": 32}
# On so few texts its default of 32 would be mostly padding, which it wouldn't be on a corpus.
BATCH = 8


@pytest.mark.parametrize("name", PINNED)
def test_encoding_tables(name, mirror, minilm, speedup, finding):
    pytest.importorskip("sentence_transformers")
    encoder, reference = load_encoder(name), reference_model(name)
    tables = list(Pmc().load().tables.values())
    # Distinct texts, so that nothing is won by skipping repeats.
    texts = list(dict.fromkeys(map(table_text, tables[::4])))[: TABLES.get(name, 64)]

    vectors, expected = speedup(
        f"{name} beside sentence-transformers",
        lambda: encoder.model_vectors(texts, FRESH),
        lambda: reference.encode(texts, batch_size=BATCH, show_progress_bar=False),
        target=1.7,
        rounds=2,
        plain_rounds=2,
    )
    awkward = encoder.model_vectors(TEXTS, FRESH) - reference.encode(TEXTS, show_progress_bar=False)
    difference = float(max(np.abs(vectors - expected).max(), np.abs(awkward).max()))
    finding(f"{name}: largest difference, in 1e-4", difference / 1e-4, 1, f"{difference:.1e}", at_most=True)
    assert difference < 1e-4
