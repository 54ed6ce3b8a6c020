"""Pinned answers: what a method gave for single items of its demo, in one file of tests/methods/pins each."""

import json
import os
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "methods" / "pins"
HOW_TO_PIN = "Pin it with `TWINBENCH_PIN=1 pytest tests/methods/test_versions.py -k NAME`."

# The columns of raw predictions that say which item a score is for, and which answer it was given.
KEY_COLUMNS = ("item", "position", "nearest_item", "left", "right")
ANSWERS_PINNED = 100
ANSWERS_PER_ITEM = 5
# Rounding on another processor can swap two answers that all but tie.
SHARE_THAT_MAY_SWAP = 0.05


def answers_of(raw):
    """The best answers of evenly spaced items, with their scores: {"item" or "item answer": score}."""
    if "score" not in raw:
        raw = raw.assign(score=raw["distance"])
    keys = [column for column in KEY_COLUMNS if column in raw]
    raw = raw[np.isfinite(raw["score"])].sort_values("score", ascending=False, kind="stable")
    best = raw.groupby("item").head(ANSWERS_PER_ITEM).sort_values(keys)
    items = best["item"].unique()
    step = max(1, len(best) // ANSWERS_PINNED)
    chosen = best[best["item"].isin(items[::step])]
    names = chosen[keys].astype(str).agg(" ".join, axis=1)
    return dict(zip(names, chosen["score"].astype(float), strict=True))


def differences(answers, pinned, tolerance, share_that_may_swap=SHARE_THAT_MAY_SWAP):
    """How the answers depart from the pinned ones. `tolerance` is a share of the largest pinned score."""
    allowed = tolerance * max(map(abs, pinned.values()))
    found = [
        f"{key}: {answers[key]:.6g}, not {score}"
        for key, score in pinned.items()
        if key in answers and abs(answers[key] - score) > allowed
    ]
    swapped = max(len(pinned.keys() - answers.keys()), len(answers.keys() - pinned.keys()))
    if swapped > share_that_may_swap * len(pinned):
        found.append(f"{swapped} of {len(pinned)} answers are other ones")
    return found


def pinned_answers(name, version, answers):
    """The pin of this version. With TWINBENCH_PIN set, `answers` become it where there is none yet."""
    file = FOLDER / f"{name}.json"
    pin = json.loads(file.read_text()) if file.exists() else {}
    if pin.get("version") != version and os.environ.get("TWINBENCH_PIN"):
        pin = {"version": version, "answers": {key: float(f"{score:.6g}") for key, score in answers.items()}}
        file.write_text(json.dumps(pin) + "\n")
    assert pin.get("version") == version, f"Version {version} of {name} has no pin. {HOW_TO_PIN}"
    return pin["answers"]
