"""A question's tokens, and which of them name a table, a column or a value (schema linking)."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, Self

import regex

from twinbench.methods.features.tokens import plain_words, spaced
from twinbench.tasks.patterns.types import Asked, Schema

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")
_TOKEN_WITH_MARKS = regex.compile(r"\d+(?:[.,]\d+)*|[\p{L}\p{Nl}\p{No}][\p{L}\p{M}\p{Nl}\p{No}]*|\S")
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)(?!\w)""")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(?<=\w\w)(?:ies|es|e|y|(?<!s)s)$")
_LONGEST_NAME = 6  # in words
_LONGEST_TOKEN = 64  # characters that a token may take up, on average, before the text is cut
# They occur in names such as date_of_birth, but alone they name nothing.
_FUNCTION_WORDS = frozenset(
    "a all an and are as at average avg by count each first for from has have in is last max min most no not "  # noqa: SIM905
    "number of on or per s than the to total was which with".split()
)


class Link(IntEnum):
    """What a token refers to."""

    NONE = 0
    TABLE = 1
    COLUMN = 2
    PART = 3  # one word of a longer name
    VALUE = 4  # in quotes, or capitalised within a sentence
    NUMBER = 5


class Linked(NamedTuple):
    """A question, token by token."""

    tokens: list[str]  # as written
    joined: list[bool]  # to the token before, with no space
    links: list[Link]
    # 0 where it names nothing in the schema. Else which of the question's tables has it, from 1.
    tables: list[int]
    # How many tables it takes to join those, along foreign keys. None without a schema.
    tables_to_join: int | None

    @classmethod
    def plain(cls, words: list[str]) -> Self:
        """Words that link to nothing."""
        return cls(words, [False] * len(words), [Link.NONE] * len(words), [0] * len(words), None)

    def masked(self, marks: dict[Link, str]) -> list[str]:
        """In lower case, with one mark for each run of tokens whose link has one."""
        words: list[str] = []
        for token, link in zip(self.tokens, self.links, strict=True):
            word = marks.get(link) or token.lower()
            if link not in marks or not words or words[-1] != word:
                words.append(word)
        return words


def link(question: Asked, max_tokens: int, any_script: bool = True) -> Linked:
    """Read the first `max_tokens` tokens. Without a schema, only values and numbers are found.

    Without `any_script`, text is cut as models of format 1 learnt it: at spaces, digits and signs alone.
    """
    text = question.text[: max_tokens * _LONGEST_TOKEN]
    if any_script and not text.isascii():
        found: list[Any] = list(islice(_TOKEN_WITH_MARKS.finditer(text := spaced(text)), max_tokens))
    else:
        found = list(islice(_TOKEN.finditer(text), max_tokens))
    tokens, spans = [each[0] for each in found], [each.span() for each in found]
    quoted = {at for each in _QUOTED.finditer(text) for at in range(*each.span())}
    links = [
        Link.VALUE if start in quoted else Link.NUMBER if token[0].isdecimal() else Link.NONE
        for token, (start, _) in zip(tokens, spans, strict=True)
    ]
    tables, to_join = [0] * len(tokens), None
    if question.schema is not None:
        to_join = _names_of(question.schema).mark(tokens, links, tables)
    for at, token in enumerate(tokens[1:], 1):
        if not links[at] and token[0].isupper() and tokens[at - 1] not in ".?!;:":
            links[at] = Link.VALUE
    joined = [at > 0 and start == spans[at - 1][1] for at, (start, _) in enumerate(spans)]
    return Linked(tokens, joined, links, tables, to_join)


def is_wordless(question: Asked) -> bool:
    """Whether the question has no letter and no digit, so that nothing can match it."""
    return not any(map(str.isalnum, question.text))


@lru_cache(maxsize=2**15)
def stems_of(name: str) -> tuple[str, ...]:
    """The stems of the words in a name or a token."""
    return tuple(map(stem, _words_in(name)))


@lru_cache(maxsize=2**15)
def stem(word: str) -> str:
    """The same for an English noun and its plural."""
    return _ENDING.sub("", word.lower())


def _words_in(name: str) -> list[str]:
    """A name is split at underscores and capitals."""
    return plain_words(_HUMP.sub(" ", name))


class _Names:
    """A schema's names as runs of stems, each with its kind and the tables that have it."""

    def __init__(self, schema: Schema) -> None:
        self.names: dict[tuple[str, ...], tuple[Link, set[int]]] = {}
        for number, (table, columns) in enumerate(schema.tables):
            unqualified = table.rpartition(".")[2]
            for kind, name in ((Link.TABLE, unqualified), *((Link.COLUMN, column) for column in columns)):
                words = _words_in(name)
                self._add(words, kind, number)
                self._add(["".join(words)], kind, number)
                for word in set(words) - _FUNCTION_WORDS:
                    self._add([word], Link.PART, number)
        self.neighbours: list[list[int]] = [[] for _ in schema.tables]
        for first, second in schema.links:
            self.neighbours[first].append(second)
            self.neighbours[second].append(first)

    def _add(self, words: Sequence[str], kind: Link, table: int) -> None:
        """A table's name wins over a column's, and that over a part of one."""
        key = tuple(map(stem, words))
        if key not in self.names or kind < self.names[key][0]:
            self.names[key] = kind, set()
        if kind == self.names[key][0]:
            self.names[key][1].add(table)

    def mark(self, tokens: Sequence[str], links: list[Link], tables: list[int]) -> int:
        """Fill in `links` and `tables` where the tokens name something. Returns `tables_to_join`."""
        mentions = list(self._mentions(tokens, links))
        cover = _cover([owners for _, kind, owners in mentions if kind != Link.PART])
        for span, kind, owners in mentions:
            first = next((rank for rank, table in enumerate(cover) if table in owners), len(cover))
            links[span.start : span.stop], tables[span.start : span.stop] = (
                [kind] * len(span),
                [first + 1] * len(span),
            )
        return len(self._joined(cover))

    def _mentions(
        self, tokens: Sequence[str], links: Sequence[Link]
    ) -> Iterator[tuple[range, Link, set[int]]]:
        """The longest name at each position, from left to right."""
        positions = [at for at, token in enumerate(tokens) if token not in "_-" and links[at] != Link.VALUE]
        stems = tuple(stem(tokens[at]) for at in positions)
        start = 0
        while start < len(stems):
            ends = range(min(start + _LONGEST_NAME, len(stems)), start, -1)
            end = next((end for end in ends if stems[start:end] in self.names), None)
            if end and (end > start + 1 or not links[positions[start]]):
                yield range(positions[start], positions[end - 1] + 1), *self.names[stems[start:end]]
            start = end or start + 1

    def _joined(self, tables: Sequence[int]) -> set[int]:
        """The tables, and those on the shortest way from each to the ones before it."""
        reached = set(tables[:1])
        for table in tables[1:]:
            ways, waiting = {table: [table]}, deque([table])
            while waiting and waiting[0] not in reached:
                last = waiting.popleft()
                new = [each for each in self.neighbours[last] if each not in ways]
                ways |= {each: [*ways[last], each] for each in new}
                waiting += new
            reached.update(ways[waiting[0] if waiting else table])
        return reached


def _cover(mentions: list[set[int]]) -> list[int]:
    """Few tables that hold every mention between them, the most mentioned first."""
    cover = []
    while mentions:
        votes = Counter[int]()
        for owners in mentions:
            votes.update(dict.fromkeys(sorted(owners), 1 + (len(owners) == 1)))
        cover.append(votes.most_common(1)[0][0])
        mentions = [owners for owners in mentions if cover[-1] not in owners]
    return cover


_names_of = lru_cache(maxsize=512)(_Names)
