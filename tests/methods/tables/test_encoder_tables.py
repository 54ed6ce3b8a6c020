import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import twinbench
from support.foreign_tables import FOREIGN, TABLES
from support.tiny_encoders import write_encoder
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import MULTILINGUAL
from twinbench.methods.tables.encoder import EncoderTables, EncoderTablesConfig
from twinbench.methods.tables.minilm import MiniLMTables
from twinbench.methods.tables.outline import table_text

FRESH = Context(use_cache=False)
ENGLISH = TABLES["English"]


@pytest.fixture
def english(minilm):
    return MiniLMTables.create(Config(), FRESH)


def encoder(**options):
    return EncoderTables.create(EncoderTablesConfig(**options), FRESH)


def test_by_default_it_embeds_a_short_table_as_minilm_does(english):
    assert np.array_equal(encoder().embed(ENGLISH), english.embed(ENGLISH))


@pytest.mark.parametrize("language", FOREIGN)
def test_a_multilingual_encoder_finds_the_translation(minilm, language):
    method = encoder(encoder=MULTILINGUAL)
    method.require_readable(TABLES[language])
    cosines = method.embed(TABLES[language]) @ method.embed(ENGLISH).T
    assert np.diag(cosines).min() > 0.6 > cosines[~np.eye(3, dtype=bool)].max()


@pytest.mark.parametrize("language", FOREIGN)
def test_an_english_encoder_refuses_what_it_cannot_read_and_names_one_that_can(english, language):
    for tables in (TABLES[language], [ENGLISH[0], TABLES[language][0]]):
        with pytest.raises(UserError, match=f"all-MiniLM-L6-v2 can't read.*encoder={MULTILINGUAL}"):
            english.require_readable(tables)


@pytest.mark.parametrize("language", FOREIGN)
def test_stray_foreign_tables_are_neither_fatal_nor_alike(english, language):
    english.require_readable(ENGLISH * 2 + TABLES[language])
    assert english.score(list(combinations(TABLES[language], 2))).max() < 0.25
    whole = TABLES[language][0]
    assert english.score([(whole, Table.of(whole.rows[:2]))])[0] > 0.6


@pytest.mark.parametrize("language", FOREIGN)
def test_foreign_cells_under_english_headers_add_no_likeness(english, language):
    mixed = [
        Table.of([one.header, *other.body]) for one, other in zip(ENGLISH, TABLES[language], strict=True)
    ]
    assert english.score(list(combinations(mixed, 2))).max() < 0.3


def test_notation_and_a_foreign_name_reach_the_model_as_they_are(english):
    rows = [["Marker", "Dose (μg)", "Supplier"], ["TNFα", "≥ 5", "Биокад"], ["β-catenin", "2 ± 1", "Nestlé"]]
    table = Table.of(rows, "Markers of inflammation")
    english.require_readable([table])
    expected = english.encoder.model_vectors([table_text(table)], FRESH)
    np.testing.assert_allclose(english.embed([table]), expected, atol=1e-6)


def test_a_saved_model_refuses_a_folder_that_has_changed(tmp_path):
    method = encoder(encoder=write_encoder(tmp_path))
    inputs, twin = EncoderTables.inputs(method.config), EncoderTables(method.config, FRESH)
    twin.restore(method.state())
    assert np.array_equal(twin.embed(ENGLISH), method.embed(ENGLISH))
    write_encoder(tmp_path, seed=1)
    assert EncoderTables.inputs(method.config) != inputs
    with pytest.raises(UserError, match="has changed"):
        twin.restore(method.state())


def test_the_manuals_plug_in_scores_as_the_built_in_method(minilm):
    pytest.importorskip("sentence_transformers")
    page = (Path(__file__).parents[3] / "docs" / "reference" / "encoders.md").read_text()
    [source] = [block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "class " in block]
    names = {}
    exec(re.sub(r'MODEL = ".*"', f'MODEL = "{minilm.identity.name}"', source), names)
    plug_in = names["MyEncoder"].create(Config(), FRESH)
    np.testing.assert_allclose(plug_in.embed(ENGLISH), encoder().embed(ENGLISH), atol=1e-4)


@pytest.mark.parametrize(
    ("similarity", "formula"),
    [
        ("cosine", lambda a, b: a @ b / np.linalg.norm(a) / np.linalg.norm(b)),
        ("dot", lambda a, b: a @ b),
        ("euclidean", lambda a, b: 1 - np.linalg.norm(a - b)),
    ],
)
def test_a_model_is_compared_by_the_similarity_that_it_names(tmp_path, similarity, formula):
    folder = write_encoder(tmp_path / "encoder")
    (folder / "config_sentence_transformers.json").write_text(f'{{"similarity_fn_name": "{similarity}"}}')
    pair = [twinbench.Table.of([["river"], [name]]) for name in ("Danube", "Po")]
    texts = list(map(twinbench.table_text, pair))
    expected = formula(*twinbench.load_encoder(str(folder)).model_vectors(texts, twinbench.Context()))
    twinbench.train("encoder", "demo", tmp_path / "model", options={"encoder": str(folder)})
    [score] = twinbench.load_model(tmp_path / "model").method.score([tuple(pair)])
    assert score == pytest.approx(expected, abs=1e-4)
