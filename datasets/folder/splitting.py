"""Train, dev and test for questions that come without them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.types import Part


def split_questions(texts: Sequence[str], groups: Sequence[str], shares: Mapping[Part, float]) -> list[Part]:
    """Each question's part: about `shares` of them, and the rest for training.

    Questions with the same group or the same text stay together. Their order changes nothing.
    """
    blocks = sorted(_blocks(texts, groups), key=lambda block: digest(min(texts[place] for place in block)))
    if len(blocks) <= len(shares):
        cause = f"Too few groups to split: {len(blocks)}, where {len(shares) + 1} are needed"
        raise UserError(f"{cause} (groups that share a question count as one). Add more, or give a split.")
    blocks.remove(max(blocks, key=len))  # it stays in train, which is then never empty
    parts: list[Part] = ["train"] * len(texts)
    for number, (part, share) in enumerate(shares.items(), 1):
        taken = _take(blocks, share * len(texts), keep=len(shares) - number)
        for index in taken:
            for place in blocks[index]:
                parts[place] = part
        blocks = [block for index, block in enumerate(blocks) if index not in taken]
    return parts


def _take(blocks: Sequence[list[int]], wanted: float, keep: int) -> set[int]:
    """The first blocks that bring the count nearer to `wanted`: at least one, leaving at least `keep`."""
    taken: set[int] = set()
    for index, block in enumerate(blocks):
        if len(block) < 2 * wanted and len(blocks) - len(taken) > keep:
            taken.add(index)
            wanted -= len(block)
    return taken or {min(range(len(blocks)), key=lambda index: len(blocks[index]))}


def _blocks(texts: Sequence[str], groups: Sequence[str]) -> list[list[int]]:
    """The places of questions that a chain of shared groups and texts connects."""
    leaders = {group: group for group in groups}

    def leader(group: str) -> str:
        while leaders[group] != group:
            leaders[group] = leaders[leaders[group]]
            group = leaders[group]
        return group

    first_groups: dict[str, str] = {}
    for text, group in zip(texts, groups, strict=True):
        leaders[leader(group)] = leader(first_groups.setdefault(text, group))
    blocks = defaultdict(list)
    for place, group in enumerate(groups):
        blocks[leader(group)].append(place)
    return list(blocks.values())
