"""Cutting questions into parts and folds that share no group, no text and no SQL."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.types import Part, Question, wording

FOLDS = 5


def blocks(questions: Sequence[Question], groups: Sequence[str] | None = None) -> list[str]:
    """A name for each question, shared by all that a chain of equal texts, queries or `groups` connects."""
    texts = [wording(question.text) for question in questions]
    leaders = {text: text for text in texts}

    def leader(text: str) -> str:
        while leaders[text] != text:
            leaders[text] = leaders[leaders[text]]
            text = leaders[text]
        return text

    for keys in ([question.query_key for question in questions], groups or ()):
        firsts: dict[Hashable, str] = {}
        for text, key in zip(texts, keys, strict=False):
            if key is not None:
                # The least text leads, so that the order of the questions changes no name.
                least, other = sorted((leader(text), leader(firsts.setdefault(key, text))))
                leaders[other] = least
    return [leader(text) for text in texts]


def cut(groups: Sequence[str], shares: Mapping[Part, float]) -> list[Part]:
    """Each question's part: whole groups, about `shares` of the questions, and the rest for training."""
    sizes = Counter(groups)
    if len(sizes) <= len(shares):
        cause = f"Too few groups to split: {len(sizes)}, where {len(shares) + 1} are needed"
        raise UserError(
            f"{cause} (groups that share a question or a query count as one). Add more, or give a split."
        )
    free = sorted(sizes, key=digest)
    free.remove(max(free, key=sizes.__getitem__))  # it stays in train, which is then never empty
    parts: dict[str, Part] = {}
    for number, (part, share) in enumerate(shares.items(), 1):
        parts |= dict.fromkeys(_take(free, sizes, share * len(groups), keep=len(shares) - number), part)
        free = [group for group in free if group not in parts]
    return [parts.get(group, "train") for group in groups]


def cross_validation(groups: Sequence[str]) -> list[list[Part]]:
    """For each fold, each question's part. Every group is tested once, and about a tenth serves as dev."""
    sizes = Counter(groups)
    slices = 2 * FOLDS if len(sizes) >= 2 * FOLDS else min(FOLDS, len(sizes))
    filled, slice_of = [0] * slices, {}
    for group in sorted(sizes, key=lambda name: (-sizes[name], digest(name))):
        slice_of[group] = filled.index(min(filled))
        filled[slice_of[group]] += sizes[group]
    folds = min(FOLDS, slices)
    return [
        [
            "test" if slice_of[group] % folds == fold else "dev" if slice_of[group] == dev else "train"
            for group in groups
        ]
        for fold in range(folds)
        for dev in [slices - folds + (fold + 1) % folds]
    ]


def leaks(train: Iterable[Question], test: Iterable[Question]) -> list[tuple[bool, bool]]:
    """For each test question, whether its text is in training, and whether its SQL is."""
    texts, queries = set(), set()
    for question in train:
        texts.add(wording(question.text))
        queries.add(question.query_key)
    queries.discard(None)
    return [(wording(question.text) in texts, question.query_key in queries) for question in test]


def _take(free: Sequence[str], sizes: Mapping[str, int], wanted: float, keep: int) -> list[str]:
    """The first groups that bring the count nearer to `wanted`: at least one, leaving at least `keep`."""
    taken: list[str] = []
    for group in free:
        if sizes[group] < 2 * wanted and len(free) - len(taken) > keep:
            taken.append(group)
            wanted -= sizes[group]
    return taken or [min(free, key=sizes.__getitem__)]
