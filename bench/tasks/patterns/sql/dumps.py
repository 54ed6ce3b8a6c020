"""What a dump holds beside the statements that its server runs at once: rows, batches and routines."""

import re

_COPIED_ROWS = re.compile(r"^COPY\s[^;]*\sFROM\s+stdin\b[^;]*;.*?^\\\.", re.I | re.M | re.S)
_CLIENT_COMMAND = re.compile(r"^[ \t]*\\\w.*$", re.M)
_BATCH_END = r"^[ \t]*(?:GO(?:[ \t]+\d+)?|/|DELIMITER[ \t].*)[ \t\r]*$"
_OWN_DELIMITER = re.compile(r"^[ \t]*DELIMITER[ \t]+(\S\S+|[^;\s])", re.I | re.M)
_ROUTINE_WITH_BODY = re.compile(
    r"^[ \t]*(?:CREATE|ALTER)\s+(?:OR\s+\w+\s+)?(?:DEFINER\s*=\s*\S+\s+|(?:NON)?EDITIONABLE\s+)?"
    r"(?:PROC|PROCEDURE|FUNCTION|TRIGGER|EVENT|PACKAGE)\b[^;]*\b(?:AS|IS|BEGIN)\b.*",
    re.I | re.M | re.S,
)
# PostgreSQL runs a DO block at once, and only stores the body of a function.
_DOLLAR_QUOTED = re.compile(r"\b(?:(?P<runs>DO)|AS)\s*(?P<quote>\$\w*\$)(?P<body>.*?)(?P=quote)", re.I | re.S)
_RENAMINGS = re.compile(r"(?:^|(?<=;))[ \t]*RENAME\s+TABLE\s([^;]*)", re.I | re.M)
# A dump that says what wrote it is read in that dialect, since each quotes its rows in another way.
_HEADERS = {
    "mysql": re.compile(r"^-- (?:MySQL|MariaDB|phpMyAdmin SQL) dump|^\) ENGINE=", re.I | re.M),
    "postgres": re.compile(r"^-- PostgreSQL database dump", re.M),
}


def dump_dialect(script: str) -> str | None:
    """The dialect of the server that wrote the dump, or None if the dump doesn't say."""
    return next((name for name, header in _HEADERS.items() if header.search(script)), None)


def plain_statements(script: str) -> str:
    """Remove copied rows, client commands, and routines, which make and drop tables only when called."""
    script = _CLIENT_COMMAND.sub(";", _COPIED_ROWS.sub(";", script))
    own_ends = [rf"{re.escape(each)}[ \t\r]*$" for each in set(_OWN_DELIMITER.findall(script))]
    batches = re.split("|".join([_BATCH_END, *own_ends]), script, flags=re.I | re.M)
    batches = [_DOLLAR_QUOTED.sub(_body_if_run, batch) for batch in batches]
    if len(batches) > 1:  # a routine lasts to the end of its batch
        batches = [_ROUTINE_WITH_BODY.sub("", batch) for batch in batches]
    return _RENAMINGS.sub(_as_alterations, "\n;".join(batches))


def _body_if_run(found: re.Match[str]) -> str:
    return f";{found['body']};" if found["runs"] else ""


def _as_alterations(found: re.Match[str]) -> str:
    """sqlglot doesn't parse MySQL's RENAME TABLE a TO b, c TO d."""
    renamings = (re.sub(r"(?i)\sTO\s", " RENAME TO ", each, count=1) for each in found[1].split(","))
    return ";".join(f"ALTER TABLE {each}" for each in renamings)
