"""LaTeX source as text: removing what isn't typeset, and expanding a document's own simple macros."""

import re
from collections.abc import Container
from typing import NamedTuple

from twinbench.datasets.limits import check_limit, check_nesting
from twinbench.datasets.readers.latex_tree import SEAM

MAX_EXPANSIONS = 200_000
MAX_EXPANDED_CHARACTERS = 10_000_000

_NOT_TYPESET = re.compile(
    r"(\\[\\%]|\\(?:url|href)\{[^{}\s]*\}|\\verb\*?([^\w\s*]).{0,200}?\2)"
    r"|%[^\r\n]*(?:\r?\n[ \t]*)?"
    r"|\\begin\{(comment|verbatim\*?|lstlisting|minted)\}(?s:.*?)(?:\\end\{\3\}|\Z)"
    r"|\\iffalse(?<![a-zA-Z@=]\\iffalse)\b(?s:.*?)(?:\\(?:fi|else)(?![a-zA-Z])|\Z)"
)
_GAP = r"[\s\0]*+"
_DEFINITION = re.compile(
    rf"\\(?:(?:(?:re)?new|provide|DeclareRobust)[cC]ommand\*?{_GAP}\{{?{_GAP}(?P<name>\\[a-zA-Z@]++){_GAP}\}}?"
    rf"{_GAP}(?:\[(?P<count>\d)\]{_GAP})?(?:\[(?P<default>[^\[\]]*+)\]{_GAP})?"
    rf"|def{_GAP}(?P<plain>\\[a-zA-Z@]++){_GAP}(?P<parameters>(?:#\d){{0,9}}){_GAP})(?=\{{)"
)
_PROGRAM = re.compile(r"\\(?:if|[a-zA-Z]*@|(?:[egx]?def|let|futurelet|csname|expandafter|pgf\w*)\b)")
_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)", re.DOTALL)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_OPTION = re.compile(rf"{_GAP}\[([^\[\]]*)\]")
_ARGUMENT = re.compile(rf"{_GAP}(\\[a-zA-Z@]+|\\.|[^}}&])")


def strip_comments(text: str) -> str:
    """The source without comments, verbatim blocks, `\\iffalse` blocks, and whatever follows its end."""
    text = _NOT_TYPESET.sub(lambda match: match[1] or SEAM, text)
    return text.rpartition(r"\end{document}")[0] or text


class _Macro(NamedTuple):
    body: str
    arguments: int
    default: str | None  # of the first argument, which is then optional


class Macros:
    """Those made by `\\newcommand` or `\\def` that only substitute text. One that computes stays unknown."""

    def __init__(self, text: str, reserved: Container[str]) -> None:
        self._macros: dict[str, _Macro] = {}
        self._expansions = self._characters = 0
        kept = []
        position = 0
        while match := _DEFINITION.search(text, position):
            end = _end_of_group(text, match.end())
            if end is None:
                break
            name, body = match["name"] or match["plain"], text[match.end() + 1 : end - 1]
            arguments = int(match["count"] or len(match["parameters"] or "") // 2)
            if name not in reserved and not _PROGRAM.search(body) and name not in _COMMAND.findall(body):
                self._macros[name] = _Macro(body, arguments, match["default"] if arguments else None)
            # Some authors keep a whole table in a macro. It is read where it is defined.
            kept += [text[position : match.start()], body if r"\caption" in body and not arguments else SEAM]
            position = end
        self.text_without_definitions = "".join([*kept, text[position:]])

    def expand(self, source: str, depth: int = 0) -> str:
        """`source` with each macro replaced by its text."""
        check_nesting(depth)
        pieces = []
        done = position = 0
        while match := _COMMAND.search(source, position):
            position = match.end()
            if macro := self._macros.get(match[0]):
                arguments, position = _arguments(macro, source, position)
                pieces += [source[done : match.start()], self.expand(self._fill(macro, arguments), depth + 1)]
                done = position
        return SEAM.join([*pieces, source[done:]])

    def _fill(self, macro: _Macro, arguments: dict[str, str]) -> str:
        pieces = [arguments.get(piece, piece) for piece in re.split(r"(?<!\\)(#\d)", macro.body)]
        self._expansions += 1
        self._characters += len(macro.body) + sum(map(len, pieces))
        check_limit(self._expansions, MAX_EXPANSIONS, "uses of macros")
        check_limit(self._characters, MAX_EXPANDED_CHARACTERS, "characters made by macros")
        return SEAM.join(pieces)


def _arguments(macro: _Macro, source: str, position: int) -> tuple[dict[str, str], int]:
    values = []
    if macro.default is not None:
        option = _OPTION.match(source, position)
        values.append(option[1] if option else macro.default)
        position = option.end() if option else position
    while len(values) < macro.arguments:
        start = _ARGUMENT.match(source, position)
        if start is None:
            values.append("")
        elif start[1] == "{":
            position = _end_of_group(source, start.start(1)) or len(source) + 1
            values.append(source[start.end() : position - 1])
        else:
            position = start.end()
            values.append(start[1])
    return {f"#{number}": value for number, value in enumerate(values, start=1)}, position


def _end_of_group(text: str, opening: int) -> int | None:
    depth = 0
    for brace in _BRACE.finditer(text, opening):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return brace.end()
    return None
