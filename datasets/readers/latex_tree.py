"""LaTeX source as pylatexenc's tree of groups and environments, and a cursor that reads arguments.

pylatexenc is told of no command's arguments, since authors leave them out and redefine them freely. A
command's handler takes what it needs from the cursor.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from twinbench.datasets.limits import MAX_NESTING, check_nesting

ROW_END = "\\\\"
SEAM = "\0"  # keeps two pieces of source apart, so that `\bf` and `Name` don't become `\bfName`

_LENGTH = r"[-+]?(?:[\d.]{1,12} ?(?:pt|em|ex|mm|cm|in|mu|bp)|[\d.]{0,12}\\[a-zA-Z]+)"
# What is taken out before parsing: lengths that aren't in braces, stars, and the signs around mathematics,
# which authors don't always pair. The named groups stay.
_LAYOUT = re.compile(
    r"\$|(?P<percent>%)|\\(?:"
    rf"(?P<row_end>\\\*?|tabularnewline\b|cr\b)(?:\s*+\[ ?{_LENGTH} ?\])?"
    r"|verb\*?(?P<verbatim>(?P<fence>[^\w\s*]).{0,200}?(?P=fence))"
    rf"|(?:[hv]skip|m?kern|tabcolsep|arrayrulewidth) ?=? ?{_LENGTH}"
    rf"|[hv]rule(?: ?(?:width|height|depth) ?{_LENGTH})+"
    r"|(?P<trimmed>cmidrule)\s*+(?:\[[^\[\]]{0,40}\])?\s*+\([^()]{0,40}\)"
    r"|(?P<edge>(?:begin|end)\s*\{[a-zA-Z0-9*]{1,40}\})"
    r"|[()\[\]]|(?P<word>[a-zA-Z@]+)\*?\s*|(?P<sign>.))",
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
    """A stray closing brace or `\\end` is ignored. An `\\end` also closes the braces still open inside it."""
    from pylatexenc.latexwalker import LatexWalker

    plain = _with_braces_closed(_LAYOUT.sub(_without_layout, source))
    walker = LatexWalker(plain, _no_arguments(), tolerant_parsing=True)
    try:
        return list(_converted(walker.get_latex_nodes()[0], depth=1))
    except RecursionError:
        check_nesting(MAX_NESTING + 1)
        raise


def _without_layout(found: re.Match[str]) -> str:
    if found["row_end"]:
        return ROW_END
    if found["verbatim"]:
        return rf"\verb{found['verbatim']}"
    if found["percent"]:  # comments are gone already, so it is part of an address
        return r"\%"
    if found["edge"] or found["sign"]:
        return found[0]
    command = found["word"] or found["trimmed"]
    if command and ("@" in command or command in ("begin", "end")):
        command = "relax"  # pylatexenc would read part of it as text
    return f"\\{command}{SEAM}" if command else SEAM


def _with_braces_closed(source: str) -> str:
    """A brace that was left open would swallow every `\\end`. One too many before an `\\end` does no harm."""
    braces = re.findall(r"\\.|[{}]", source)
    missing = min(braces.count("{") - braces.count("}"), MAX_NESTING)
    return re.sub(r"(?=\\end\s*\{)", "}" * missing, source) if missing > 0 else source


@cache
def _no_arguments() -> Any:
    from pylatexenc import macrospec

    commands = macrospec.LatexContextDb()
    commands.set_unknown_macro_spec(macrospec.MacroSpec(""))
    commands.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
    verbatim = macrospec.MacroSpec("verb", macrospec.VerbatimArgsParser("verb-macro"))
    commands.add_context_category("verbatim", macros=[verbatim])
    return commands


def _converted(nodes: Iterable[Any], depth: int) -> Iterator[Node]:
    from pylatexenc import latexwalker

    for node in nodes:
        match node:
            case latexwalker.LatexCharsNode():
                yield from filter(None, re.split(rf"([&\[\]])|{SEAM}", node.chars))
            case latexwalker.LatexMacroNode() if hasattr(node.nodeargd, "verbatim_text"):
                yield Group(verbatim=node.nodeargd.verbatim_text)
            case latexwalker.LatexMacroNode():
                yield "\\" + node.macroname
            case latexwalker.LatexGroupNode():
                check_nesting(depth)
                yield Group("", list(_converted(node.nodelist, depth + 1)))
            case latexwalker.LatexEnvironmentNode(environmentname=name):
                check_nesting(depth)
                closed = node.latex_verbatim().endswith(f"{{{name}}}") and bool(node.nodelist)
                yield Group(name, list(_converted(node.nodelist, depth + 1)), closed)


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
