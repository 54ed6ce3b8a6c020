"""sentence-transformers' vectors for a few synthetic texts, kept so that tests needn't install it.

To make them again: `python -m support.reference_vectors`, in tests/.
"""

import json
import tempfile
from pathlib import Path

from support.tiny_encoders import KINDS, write_encoder
from twinbench.methods.encoders.identity import PINNED, identify

FILE = Path(__file__).with_suffix(".json")
COMPONENTS = 12  # kept of each vector, evenly spaced
TEXTS = [
    "The river floods in spring.",
    "",
    "  Café prices, 2021: €3.50  ",
    "Река, длина. 长江 6300",
    "Rainfall by station and month. " * 30,
]


def kept(vectors):
    return vectors[:, :: max(vectors.shape[1] // COMPONENTS, 1)]


def reference_model(name):
    from sentence_transformers import SentenceTransformer

    identity = identify(str(name))
    # Both sides run torch's own operators: no kernels are fetched from the hub.
    options = {"use_kernels": False, "dtype": "float32"}
    return SentenceTransformer(identity.name, revision=identity.revision, device="cpu", model_kwargs=options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sources = {kind: write_encoder(Path(scratch, kind), **options) for kind, options in KINDS.items()}
        sources |= {name: name for name in PINNED}
        vectors = {name: kept(reference_model(source).encode(TEXTS)) for name, source in sources.items()}
    lines = [
        f'"{name}": {json.dumps(each.astype(float).round(6).tolist())}' for name, each in vectors.items()
    ]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
