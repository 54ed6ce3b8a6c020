"""The plain text of a LaTeX cell or caption."""

import re
import unicodedata
from collections.abc import Iterable

from twinbench.datasets.limits import check_span
from twinbench.datasets.readers import latex_commands as known
from twinbench.datasets.readers.grid import Cell
from twinbench.datasets.readers.latex_tree import Cursor, Group, Node, parse

_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " "}
_LIGATURE = re.compile("|".join(_LIGATURES))
_BRACED = r"\{((?:[^{}]|\{[^{}]*\})*+)\}"
_QUANTITY = re.compile(
    rf"\\(si|unit|ang|numrange|(?:SI|qty)(?:range|list)?)\s*(?:\[[^][]*\])?((?:{_BRACED}){{1,3}})"
)


def read_cell(nodes: Iterable[Node]) -> Cell:
    """A cell's text and spans. Its `rows` are negative where it reaches upwards."""
    writer = _Writer()
    writer.write(nodes)
    text = unicodedata.normalize("NFC", " ".join("".join(writer.pieces).split()))
    return Cell(text, writer.rows, writer.columns)


def read_text(nodes: Iterable[Node]) -> str:
    """The text of some nodes, without markup and on one line."""
    return read_cell(nodes).text


def formula_text(source: str) -> str:
    """The text of a formula, which publishers wrap in a whole document."""
    return read_text(parse(source.rpartition(r"\begin{document}")[2]))


def spell_units(source: str) -> str:
    """With siunitx's quantities as plain LaTeX: `\\SI{3}{\\kilo\\metre\\per\\hour}` becomes `3 km/h`."""

    def spell(found: re.Match[str]) -> str:
        *numbers, unit = re.findall(_BRACED, found[2])
        unit = re.sub(r"\\(square|cubic)\s*((?:\\\w+\s*){1,2})", r"\2\\\1d", unit)
        unit = re.sub(r"\\([a-zA-Z]+)\s*", lambda name: known.UNITS.get(name[1], name[1]), unit)
        if found[1] in ("numrange", "ang"):
            return "{" + "--".join([*numbers, unit]) + "°" * (found[1] == "ang") + "}"
        return "{" + f"{'--'.join(numbers).replace(';', ', ')} {unit}".strip() + "}"

    return _QUANTITY.sub(spell, source)


def contents(environment: Group) -> Cursor:
    """What follows its arguments."""
    cursor = Cursor(environment.nodes)
    if environment.name in ("tabu", "longtabu"):  # as in `to 0.9\linewidth {ll}`
        next((node for node in cursor if isinstance(node, Group)), None)
    else:
        cursor.skip(known.ENVIRONMENTS.get(environment.name, ""))
    return cursor


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.rows = self.columns = 1

    def write(self, nodes: Iterable[Node]) -> None:
        cursor = Cursor(nodes)
        for node in cursor:
            if isinstance(node, Group):
                self._group(node)
            elif node[0] == "\\":
                self._command(node, cursor)
            else:
                self.pieces.append(" " if node == "&" else _LIGATURE.sub(_ligature, node))

    def _group(self, group: Group) -> None:
        if group.verbatim is not None:
            self.pieces.append(group.verbatim)
        elif not group.name:
            self.write(group.nodes)
        elif group.name != "tikzpicture":
            # Read apart, so that the spans of a nested tabular aren't taken for this cell's.
            self.pieces.append(f" {read_text(contents(group))} ")

    def _command(self, command: str, cursor: Cursor) -> None:
        if command == r"\multicolumn":
            self.columns = max(_span(cursor.argument()), 1)
            cursor.skip("m")
        elif command in (r"\multirow", r"\multirowcell"):
            cursor.skip("o")
            self.rows = _span(cursor.argument())
            cursor.skip("omo" if command == r"\multirow" else "oo")
        elif command == r"\ding":
            self.pieces.append(known.DINGBATS.get(read_text(cursor.argument()), ""))
        elif command in known.SKIPPED_ARGUMENTS:
            cursor.skip(known.SKIPPED_ARGUMENTS[command])
        elif command in known.TEXTUAL_CITATIONS:
            cursor.skip("oo")
            self.pieces.append(f" {read_text(cursor.argument())}")
        elif command in known.ACCENTS:
            letter = read_text(cursor.argument()).replace("ı", "i")
            self.pieces.append(letter + known.ACCENTS[command] if letter else command[1])
        elif command in known.FRACTIONS or command in known.CORNER_CELLS:
            cursor.skip("o")
            divider = "/" if command in known.FRACTIONS else " / "
            self.pieces += [read_text(cursor.argument()), divider, read_text(cursor.argument())]
        else:
            self.pieces.append(known.symbol(command))


def _ligature(match: re.Match[str]) -> str:
    return _LIGATURES[match[0]]


def _span(argument: list[Node]) -> int:
    number = re.match(r"-?[0-9]{1,18}", read_text(argument))
    size = int(number[0]) if number else 1
    check_span(abs(size))
    return size
