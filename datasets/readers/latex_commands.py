"""What the reader knows of LaTeX's commands and environments. In a signature, see `Cursor.skip`."""

from functools import cache
from typing import Any


def _by_name(signatures: dict[str, str], prefix: str = "") -> dict[str, str]:
    return {prefix + name: signature for signature, names in signatures.items() for name in names.split()}


# The arguments before the first cell.
TABULARS = _by_name(
    {
        "om": "tabular longtable longtable* supertabular xtabular tblr longtblr tabu longtabu",
        "mom": "tabular* tabularx tabulary xltabular",
        "omo": "NiceTabular",
        "momo": "NiceTabular* NiceTabularX",
    }
)
ENVIRONMENTS = TABULARS | _by_name({"om": "array varwidth", "ooom": "minipage", "m": "turn rotate adjustbox"})
TABLE_FLOATS = frozenset(("table", "table*", "wraptable", "sidewaystable", "sidewaystable*", "SCtable"))
# A caption inside one of these belongs to the tabulars inside it.
CAPTION_SCOPES = TABLE_FLOATS | {"figure", "figure*", "wrapfigure", "subtable", "subfigure", "minipage"}

# The arguments that aren't text. Any that follow are read as text, as are those of an unknown command.
SKIPPED_ARGUMENTS = _by_name(
    {
        "o": "toprule midrule bottomrule addlinespace hdashline makecell thead shortstack Centerstack "
        "footnotemark linebreak nopagebreak pagebreak item num si",
        "m": "label ref eqref autoref cref Cref pageref cline hhline Xhline noalign vspace hspace phantom "
        "hphantom vphantom tnote href linespread rowfont adjustbox fontfamily hlineB hlinew hlinewd "
        "extracolsep citenum nocite footref subref thanks sethlcolor setulcolor sisetup cdashlinelr input "
        "hyperlink",
        "om": "cmidrule cellcolor color textcolor colorbox arrayrulecolor rotatebox includegraphics footnote "
        "footnotetext tablefootnote captionsetup Block SetCell SetRow pbox adjincludegraphics columncolor",
        "oo": "makebox framebox",
        "mm": "setlength addtolength resizebox fontsize Xcline fcolorbox setcounter clineB",
        "mo": "scalebox cdashline",
        "moo": "raisebox",
        "omm": "rule",
        "omoo": "rowcolor",
        "oom": "cite citep citealp citeyear citeyearpar shortcite parencite autocite",
        "ooom": "parbox",
        "mmm": "specialrule definecolor",
        "ommm": "rowcolors",
    },
    prefix="\\",
)
# These print the authors' names, which only the bibliography knows. The key stands in for them.
TEXTUAL_CITATIONS = frozenset((r"\citet", r"\citealt", r"\citeauthor", r"\newcite", r"\textcite"))
CAPTIONS = frozenset((r"\caption", r"\captionof", r"\subcaption", r"\tabcaption", r"\tbl"))
FRACTIONS = frozenset((r"\frac", r"\dfrac", r"\tfrac", r"\nicefrac", r"\sfrac"))
CORNER_CELLS = frozenset((r"\diagbox", r"\backslashbox", r"\slashbox"))
ACCENTS = {
    "\\" + command: chr(0x300 + offset)
    for command, offset in zip("`'^~=u.\"rHvc", (0, 1, 2, 3, 4, 6, 7, 8, 10, 11, 12, 39), strict=True)
}
DINGBATS = {"51": "✓", "52": "✓", "53": "✗", "54": "✗", "55": "✗", "56": "✗"}
_UNITS = r"""pico=p nano=n micro=µ milli=m centi=c deci=d hecto=h kilo=k mega=M giga=G tera=T kibi=Ki mebi=Mi
    gibi=Gi metre=m meter=m gram=g kilogram=kg tonne=t second=s minute=min hour=h day=d ampere=A kelvin=K
    mole=mol litre=L liter=L hertz=Hz newton=N pascal=Pa joule=J watt=W volt=V ohm=Ω farad=F henry=H coulomb=C
    siemens=S tesla=T candela=cd lumen=lm lux=lx becquerel=Bq gray=Gy sievert=Sv dalton=Da electronvolt=eV
    angstrom=Å hectare=ha radian=rad bel=B decibel=dB byte=B degree=° celsius=°C degreeCelsius=°C percent=\%
    per=/ squared=^2 cubed=^3 cubicd=^3 tothe=^ of=_ mu=µ um=µm us=µs ug=µg mathrm= text="""
UNITS = dict(each.split("=") for each in _UNITS.split())  # siunitx's; any other, such as `\km`, is its name
# A document's own definition of one of these is ignored.
RESERVED = {*SKIPPED_ARGUMENTS, *TEXTUAL_CITATIONS, *CAPTIONS, r"\ding", r"\multicolumn", r"\multirow"}

_SYMBOLS = {
    **{sign: sign for sign in "%&#_${}"},
    **dict.fromkeys([*"\\ \n\r\t,;:", "quad", "qquad", "newline", "par", "hfill", "enspace", "space"], " "),
    **dict.fromkeys([*"-/!()[]", "hline", "today", "maketitle"], ""),
    **dict.fromkeys(["checkmark", "Checkmark", "CheckmarkBold", "cmark"], "✓"),
    **dict.fromkeys(["XSolid", "XSolidBrush", "xmark"], "✗"),
    **{name: name for name in ("log", "ln", "exp", "min", "max", "sin", "cos", "tan", "LaTeX", "TeX")},
    "textbackslash": "\\",
    "textasciitilde": "~",
    "textasciicircum": "^",
    "textunderscore": "_",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "sqrt": "√",
    "dag": "†",
    "ddag": "‡",
}


@cache
def _known_commands() -> Any:
    from pylatexenc.latex2text import get_default_latex_context_db

    return get_default_latex_context_db()


def symbol(command: str) -> str:
    """The text of a command without arguments, such as `\\alpha`. Empty if it has none, or is unknown."""
    name = command[1:]
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    text = getattr(_known_commands().get_macro_spec(name), "simplify_repl", None)
    return text if isinstance(text, str) and "%" not in text else ""
