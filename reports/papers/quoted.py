"""Figures quoted from papers, in percent, and the corpora that they may stand beside."""

TABSIM = "Habibi, Starlinger and Leser 2020 (arXiv 2008.10856)"
SPS = "Benajiba et al., Siamese Networks for Semantic Pattern Similarity"

# tablenet has no entry: its files weren't at hand, so it is known by its name.
FINGERPRINTS = {"pmc": "a8608533c77cc701", "wikisql": "2f51d15634bc2b85"}

Figures = tuple[float, ...]

# Precision, recall, F1 and accuracy on PMC.
_TABSIM = (92.12, 90.52, 91.31, 91.93)
ARCHITECTURES = {
    "tabsim-l": (90.95, 88.93, 89.92, 90.66),
    "tabsim-c": (91.05, 88.86, 89.93, 90.66),
    "tabsim": _TABSIM,
}
VECTORS = {
    "random": (85.30, 86.51, 85.90, 86.07),
    "articles": _TABSIM,
    "tables": (92.64, 90.62, 91.62, 92.18),
    "columns": (93.01, 91.25, 92.12, 92.66),
}
SIZES = {
    (9, 9): _TABSIM,
    (9, 15): (91.41, 89.46, 90.41, 91.10),
    (15, 9): (91.67, 89.79, 90.71, 91.40),
    (15, 15): (91.56, 89.72, 90.63, 91.29),
}
# Section V-C gives the drop, not the scores.
WITHOUT_CAPTION = tuple(round(a - b, 2) for a, b in zip(_TABSIM, (4.82, 2.71, 3.76, 3.68), strict=True))

# Tables IV and V. The paper's Wikipedia corpus is tablenet; its arXiv corpus isn't among ours.
CLASSIFICATION: dict[str, dict[str, Figures]] = {
    "pmc": {
        "jaccard": (74.23, 72.28, 73.23, 67.35),
        "cosine": (86.97, 88.91, 87.93, 87.65),
        "google-fusion": (82.97, 63.17, 71.72, 70.77),
        "rf": (85.46, 81.88, 83.59, 84.19),
        "lr": (86.58, 87.23, 86.90, 87.43),
        "tabsim": _TABSIM,
    },
    "tablenet": {
        "jaccard": (60.42, 57.25, 58.79, 52.66),
        "cosine": (50.65, 50.12, 50.38, 50.93),
        "google-fusion": (41.80, 46.11, 43.84, 46.84),
        "rf": (70.52, 70.78, 73.01, 70.45),
        "lr": (76.97, 76.60, 76.78, 77.14),
        "tabsim": (84.24, 82.74, 83.06, 83.60),
    },
}
ERRATA = {
    "tablenet": "Errata in the quoted figures for tablenet: Jaccard's P, R and F1 repeat the paper's "
    "arXiv row, and RF's F1 is above both its P and its R."
}
# NDCG@5 and NDCG@10.
RANKING: dict[str, dict[str, Figures]] = {
    "pmc": {
        "jaccard": (93.10, 94.66),
        "cosine": (95.58, 95.68),
        "google-fusion": (94.51, 95.04),
        "rf": (90.53, 92.03),
        "lr": (92.11, 93.13),
        "tabsim": (93.76, 94.57),
    },
    "tablenet": {
        "jaccard": (91.38, 91.45),
        "cosine": (91.06, 91.14),
        "google-fusion": (90.13, 90.28),
        "rf": (96.46, 96.50),
        "lr": (97.18, 97.20),
        "tabsim": (97.28, 97.32),
    },
}

# Section V of the second paper.
SPS_BETA = 0.75
SPS_ALL_QUESTIONS = {"embeddings": 27.8, "accept-all": 51.5}
SPS_ACCEPTED, SPS_REJECTED, SPS_RIGHTLY_REJECTED = 75.0, 35.0, 60.0

# The similarity of skeletons on Spider's dev set, at 1 and at 5, and our method of the same kind.
DAIL_SQL = "Gao et al., VLDB 2024 (DAIL-SQL)"
DAIL_SQL_POOL = 8659
DAIL_SQL_SELECTORS: dict[str, tuple[Figures, str | None]] = {
    "Random": ((47, 48), "random"),
    "Nearest question": ((65, 61), "encoder-nn"),
    "Nearest masked question": ((80, 77), "masked-nn"),
    "The same, filtered by a parser's draft SQL": ((95, 94), None),
}

# Recall at truth on GDC-SM, and our method of the same kind. Its MRR isn't quoted, since it seems to use one
# definition for Magneto and another for the baselines.
MAGNETO = "the notebook of Magneto's authors (Liu et al., PVLDB 2025)"
MAGNETO_SYSTEMS: dict[str, tuple[float, str | None]] = {
    "Magneto, fine-tuned, with an LLM": (49.6, None),
    "Magneto, zero-shot, with an LLM": (43.7, None),
    "Magneto, fine-tuned, with an assignment": (41.4, None),
    "Magneto, zero-shot, with an assignment": (36.0, "magneto"),
    "Unicorn": (34.2, None),
    "COMA++": (32.3, None),
    "COMA": (30.0, "coma"),
    "Similarity Flooding": (24.1, "similarity-flooding"),
    "Jaccard": (7.7, None),
}


def is_papers_corpus(dataset: str, fingerprint: str) -> bool:
    """Whether the TabSim or the SPS paper's figures may stand beside results on it."""
    return dataset == "tablenet" or FINGERPRINTS.get(dataset) == fingerprint
