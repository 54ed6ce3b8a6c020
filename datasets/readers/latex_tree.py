"""LaTeX source as a tree of groups and environments, and a cursor that reads a command's arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from twinbench.datasets.limits import check_nesting

ROW_END = "\\\\"

_LENGTH = r"[-+]?(?:[\d.]{1,12} ?(?:pt|em|ex|mm|cm|in|mu|bp)|[\d.]{0,12}\\[a-zA-Z]+)"
_TOKEN = re.compile(
    r"(?P<plain>[^\\{}\[\]&$\0]+|[{}\[\]&])|\\(?:"
    r"(?P<edge>begin|end)\s*\{(?P<name>[^{}\\]{1,40})\}"
    rf"|(?P<row_end>\\\*?|tabularnewline\b|cr\b)(?:\s*+\[ ?{_LENGTH} ?\])?"
    r"|verb\*?(?P<fence>[^\w\s*])(?P<verbatim>.{0,200}?)(?P=fence)"
    # Layout commands whose arguments aren't in braces.
    rf"|(?:[hv]skip|m?kern|tabcolsep|arrayrulewidth) ?=? ?{_LENGTH}"
    rf"|[hv]rule(?: ?(?:width|height|depth) ?{_LENGTH})+"
    r"|(?P<trimmed>cmidrule)\s*+(?:\[[^\[\]]{0,40}\])?\s*+\([^()]{0,40}\)"
    r"|(?P<word>[a-zA-Z@]+)\*?\s*|(?P<sign>.))",
    re.DOTALL,
)


@dataclass
class Group:
    """What stands in braces or in an environment."""

    name: str = ""  # of the environment; empty for braces
    nodes: list[Node] = field(default_factory=list)
    closed: bool = False
    verbatim: str | None = None


# Text is a command with its backslash, one of `& [ ]`, or a run of other characters.
Node: TypeAlias = str | Group


def parse(source: str) -> list[Node]:
    """A stray closing brace or `\\end` is ignored. An `\\end` also closes what is still open inside it."""
    stack = [Group("document")]
    nodes = stack[0].nodes
    for token in _TOKEN.finditer(source):
        kind, plain = token.lastgroup, token[1]
        if plain == "{" or (kind == "name" and token["edge"] == "begin"):
            check_nesting(len(stack))
            stack.append(Group(token["name"] or ""))
            nodes.append(stack[-1])
            nodes = stack[-1].nodes
        elif plain == "}":
            if not stack[-1].name:
                stack.pop().closed = True
                nodes = stack[-1].nodes
        elif plain:
            nodes.append(plain)
        elif kind == "name":
            _close(stack, token["name"])
            nodes = stack[-1].nodes
        elif kind == "row_end":
            nodes.append(ROW_END)
        elif kind == "verbatim":
            nodes.append(Group(verbatim=token[kind]))
        elif kind:
            nodes.append("\\" + token[kind])
    return stack[0].nodes


def _close(stack: list[Group], name: str) -> None:
    for depth in range(len(stack) - 1, 0, -1):
        if stack[depth].name == name:
            stack[depth].closed = True
            del stack[depth:]
            return


class Cursor:
    """Iterates over nodes. A command's handler takes its arguments from the same cursor."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._ahead = list(nodes)[::-1]

    def __iter__(self) -> Cursor:
        return self

    def __next__(self) -> Node:
        if not self._ahead:
            raise StopIteration
        return self._ahead.pop()

    def argument(self) -> list[Node]:
        """A group, or else one command or character."""
        self._skip_space()
        node = next(self, "")
        if isinstance(node, Group):
            return [node]
        if len(node) > 1 and node[0] != "\\":
            text = node.lstrip()
            if text[1:]:
                self._ahead.append(text[1:])
            return [text[0]]
        return [node] if node else []

    def option(self) -> list[Node]:
        """What stands in square brackets here, if anything."""
        self._skip_space()
        if not self._ahead or self._ahead[-1] != "[":
            return []
        self._ahead.pop()
        nodes = []
        while (node := next(self, "]")) != "]":
            nodes.append(node)
        return nodes

    def skip(self, signature: str) -> None:
        """Pass over arguments: `m` is a mandatory one, `o` an optional one."""
        for kind in signature:
            if kind == "m":
                self.argument()
            else:
                self.option()

    def _skip_space(self) -> None:
        while self._ahead and isinstance(last := self._ahead[-1], str) and last.isspace():
            self._ahead.pop()
