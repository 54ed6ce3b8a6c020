"""A question's n-grams, plain and masked."""

from twinbench.methods.patterns.linking import Link, Linked
from twinbench.tasks.patterns.similarity import occurrences

MARKS = {Link.TABLE: "<t>", Link.COLUMN: "<c>", Link.PART: "<c>", Link.VALUE: "<v>", Link.NUMBER: "<n>"}
_LONGEST_PLAIN, _LONGEST_MASKED = 3, 4
_OPENING = 10  # tokens whose position counts


def features_of(question: Linked) -> set[str]:
    """Runs of words, plain and masked; masked pairs with a gap; repeats; the opening; and sizes."""
    plain, masked = [token.lower() for token in question.tokens], question.masked(MARKS)
    features = {
        f"tables to join: {question.tables_to_join}",
        f"tables named: {max(question.tables, default=0)}",
        f"length: {len(masked) // 3}",
    }
    for words, longest in ((plain, _LONGEST_PLAIN), (masked, _LONGEST_MASKED)):
        runs = padded = ["^", *words, "$"]
        for length in range(1, longest):
            features.update(runs)
            runs = [f"{run} {word}" for run, word in zip(runs, padded[length:], strict=False)]
        features.update(runs)
    features.update([f"{a}~{b}" for gap in (2, 3) for a, b in zip(masked, masked[gap:], strict=False)])
    features.update([f"{word}#{nth}" for word, nth in occurrences(masked) if nth])
    features.update([f"{word}@{position // 2}" for position, word in enumerate(plain[:_OPENING])])
    return features
