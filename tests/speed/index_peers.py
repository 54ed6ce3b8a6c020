"""What someone would write to index a folder of CSV files: `python index_peers.py KIND FOLDER OUTPUT`."""

import sys
from pathlib import Path

import pandas as pd


def frames(folder, rows):
    for file in sorted(Path(folder).glob("*.csv")):
        yield pd.read_csv(
            file, nrows=rows, dtype=str, na_filter=False, encoding_errors="replace", on_bad_lines="skip"
        )


def text(frame):
    return " ".join([*frame.columns, *map(str, frame.to_numpy().ravel())])


def tfidf(folder, output):
    from scipy.sparse import save_npz
    from sklearn.feature_extraction.text import TfidfVectorizer

    save_npz(output, TfidfVectorizer().fit_transform(map(text, frames(folder, 1000))), compressed=False)


def minilm(folder, output):
    import numpy as np
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    # The model reads 256 tokens, so more rows would only cost time.
    np.save(output, model.encode([text(frame)[:2000] for frame in frames(folder, 50)]))


if __name__ == "__main__":
    {"tfidf": tfidf, "minilm": minilm}[sys.argv[1]](*sys.argv[2:])
