"""The traits of the built-in methods, and of the rankings that corpora ship.

They stand here, and not in the methods' classes, so that a board shows them for the results of any release
without importing a method.
"""

from collections.abc import Mapping
from typing import Any

from twinbench.core.traits import Traits

_TABSIM = "https://arxiv.org/abs/2008.10856"
_SPS = "https://arxiv.org/abs/1812.06604"
_STARMIE = {"paper": "https://arxiv.org/abs/2210.01922", "code": "https://github.com/megagonlabs/starmie"}
_D3L = {"paper": "https://arxiv.org/abs/2011.10427", "code": "https://github.com/alex-bogatu/d3l"}
_VALENTINE = "https://github.com/delftdata/valentine"

_TRANSFORMER = {"transformer": True}
_LEARNS = {"needs_labels": True}
_NO_CAPTIONS = {"reads_captions": False}
_CONTROL = {"control": True}
_RERANKS = {"first_stage": "sketch"}

# What sets each apart from a method that reads captions, needs no labels and runs no transformer.
_STATED: dict[str, Mapping[str, Any]] = {
    "sketch": {},
    "hybrid": _LEARNS | _TRANSFORMER,
    "tabsim": _LEARNS | {"paper": _TABSIM},
    "tabsim-l": _LEARNS | {"paper": _TABSIM},
    "tabsim-c": _LEARNS | {"paper": _TABSIM},
    "jaccard": {"paper": _TABSIM},
    "cosine": {"paper": _TABSIM},
    "google-fusion": _RERANKS | {"paper": _TABSIM},
    "lr": _LEARNS | _RERANKS | {"paper": _TABSIM},
    "rf": _LEARNS | _RERANKS | {"paper": _TABSIM},
    "tfidf": {},
    "minilm": _TRANSFORMER,
    "encoder": _TRANSFORMER,
    "constant": _CONTROL | _NO_CAPTIONS,
    "memory": _CONTROL | _LEARNS | _RERANKS | _NO_CAPTIONS,
    "bm25": {},
    "d3l": _NO_CAPTIONS | _D3L,
    "columns": _NO_CAPTIONS | _TRANSFORMER | {"paper": "https://arxiv.org/abs/2505.21329"},
    "starmie-mini": _NO_CAPTIONS | _TRANSFORMER | _STARMIE,
    "headers": _CONTROL | _NO_CAPTIONS,
    "align": _NO_CAPTIONS,
    "align-plus": _NO_CAPTIONS | _TRANSFORMER,
    "magneto": _NO_CAPTIONS
    | _TRANSFORMER
    | {"paper": "https://arxiv.org/abs/2412.08194", "code": "https://github.com/VIDA-NYU/magneto-matcher"},
    "coma": _NO_CAPTIONS | {"paper": "https://doi.org/10.1016/B978-155860869-6/50060-3", "code": _VALENTINE},
    "similarity-flooding": _NO_CAPTIONS
    | {"paper": "https://doi.org/10.1109/ICDE.2002.994702", "code": _VALENTINE},
    "column-encoder": _NO_CAPTIONS | _TRANSFORMER,
    "column-names": _CONTROL | _NO_CAPTIONS,
    "column-values": _CONTROL | _NO_CAPTIONS,
    "column-constant": _CONTROL | _NO_CAPTIONS,
    "sps-plus": _NO_CAPTIONS | _LEARNS,
    "svm": _NO_CAPTIONS | _LEARNS,
    "vote-nn": _NO_CAPTIONS | _LEARNS,
    "sps": _NO_CAPTIONS | _LEARNS | {"paper": _SPS},
    "accept-all": _NO_CAPTIONS | _LEARNS | {"paper": _SPS},
    "masked-nn": _NO_CAPTIONS
    | _TRANSFORMER
    | {"paper": "https://arxiv.org/abs/2308.15363", "code": "https://github.com/BeachWang/DAIL-SQL"},
    "encoder-nn": _NO_CAPTIONS | _TRANSFORMER,
    "bm25-nn": _NO_CAPTIONS,
    "embeddings": _NO_CAPTIONS | {"paper": _SPS},
    "tfidf-nn": _NO_CAPTIONS,
    "majority": _CONTROL | _NO_CAPTIONS | _LEARNS,
    "random": _CONTROL | _NO_CAPTIONS,
    "Starmie (quoted)": _NO_CAPTIONS | _TRANSFORMER | _STARMIE,
    "D3L (quoted)": _NO_CAPTIONS | _D3L,
    "SANTOS (quoted)": _NO_CAPTIONS
    | {"paper": "https://arxiv.org/abs/2209.13589", "code": "https://github.com/northeastern-datalab/santos"},
}

# Their prototypes were scored on the pair boards and on four lakes. The other two lakes, and `wikitables`,
# are made from the tables and judgments of the pair boards.
_SEEN_BY_SKETCH = {
    *("pmc", "arxiv", "wikipedia"),
    *("santos", "ugen", "t2d", "sotab"),
    *("arxiv-lake", "wikipedia-lake", "wikitables"),
}
_CORPORA_SEEN_IN_DESIGN = {
    "sketch": _SEEN_BY_SKETCH,
    "hybrid": _SEEN_BY_SKETCH,
    # Prototypes of both were scored on `spider`, and a discount was added after a score on `ehrsql` was seen.
    "sps-plus": {"spider", "ehrsql"},
    "svm": {"spider"},
    # Three steps of the original were added after its first score there.
    "magneto": {"gdc"},
    # Their table branch was chosen on one fold's training pairs, which the other folds test.
    "tabsim": {"pmc"},
    "tabsim-l": {"pmc"},
    "tabsim-c": {"pmc"},
    # It leaves out rare terms since a form with every term was scored there.
    "tfidf-nn": {"wikisql", "wikisql-cells"},
}


def built_in_traits(name: str, options: Mapping[str, Any], corpus: str) -> Traits | None:
    """The traits of a built-in method with these options on this corpus, or None for any other name."""
    if name not in _STATED:
        return None
    stated = {"needs_labels": False, "transformer": False, **_STATED[name]}
    if options.get("caption") is False:
        stated |= _NO_CAPTIONS
    if options.get("vote"):  # neighbours vote for their patterns
        stated |= _LEARNS
    return Traits(**stated, designed_on_board=corpus in _CORPORA_SEEN_IN_DESIGN.get(name, ()))
