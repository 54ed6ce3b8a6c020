"""Exporting a lake and its queries, and reading another program's rankings."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from twinbench.core.errors import UserError
from twinbench.core.exchange import GivenScores, RowReader, read_number, table_record, write_json_lines
from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.task import Fold, Quoted
from twinbench.tasks.search.contract import Hits, Retriever
from twinbench.tasks.search.names import Spellings
from twinbench.tasks.search.ranking import without
from twinbench.tasks.search.raw import frame_of
from twinbench.tasks.search.types import SearchCorpus

_RECORD_FILES = {".csv", ".tsv", ".jsonl", ".ndjson", ".json"}
# The first pattern lets names hold spaces.
_RUN_LINES = (
    re.compile(r"(\S.*?)\s+[Qq]0\s+(\S.*?)\s+\d+\s+(\S+)\s+\S+"),
    re.compile(r"(\S+)\s+\S+\s+(\S+)\s+\S+\s+(\S+)\s+\S+"),
)

_Line = tuple[int | None, str, str, float]  # its number, the query, the table and the score


class ExternalRanking(Retriever):
    """A ranking from another program.

    twinbench removed each query's copies and judged the rest. It can't check what the program was shown.
    """


class SearchExchange:
    """Writes tables.jsonl and queries.jsonl without names or judgments, and reads a run."""

    stand_in: type[Any] = ExternalRanking

    def export(self, corpus: SearchCorpus, folds: Sequence[Fold], folder: Path) -> None:
        """Ids come from content, so they give no answer away."""
        write_json_lines(folder / "tables.jsonl", map(table_record, corpus.contents.ids, corpus.lake))
        write_json_lines(folder / "queries.jsonl", self.query_records(corpus))

    def query_records(self, corpus: SearchCorpus) -> Iterable[dict[str, Any]]:
        """The lines of queries.jsonl."""
        tables = corpus.query_tables
        distinct = {query.id: item for item, query in enumerate(corpus.queries)}
        return (table_record(key, tables[item]) for key, item in distinct.items())

    def read(
        self, corpus: SearchCorpus, folds: Sequence[Fold], file: Path, read_rows: RowReader
    ) -> list[pd.DataFrame]:
        """Read a TREC run, or rows of query, candidate and score. Ids are the exported ones or the lake's."""
        lines: Iterable[_Line]
        if file.suffix.lower() in _RECORD_FILES:
            lines = (
                (row.line, row.values["query"], row.values["candidate"], read_number(file, row, "score"))
                for row in read_rows(file, ("query", "candidate", "score"))
            )
        else:
            lines = _run_lines(file)
        return [_frame(corpus, lines, file)]


def quoted_runs(corpus: SearchCorpus) -> list[Quoted]:
    """The rankings that the corpus ships."""
    return [
        Quoted(
            f"{system} (quoted)",
            f"{system}'s ranking, as the corpus's authors ran and published it.\n\n"
            "twinbench didn't run it: it only judged the published lists, by the rules of this board.",
            [_frame(corpus, _listed(run), Path(system), _tables_outside_the_lake(corpus, run))],
            cheapest_method="constant",
        )
        for system, run in corpus.contents.quoted.items()
    ]


def _tables_outside_the_lake(corpus: SearchCorpus, run: Mapping[str, Sequence[str]]) -> list[str]:
    return sorted(set().union(*run.values()).difference(*corpus.names))


def _listed(run: Mapping[str, Sequence[str]]) -> Iterator[_Line]:
    for query, tables in run.items():
        for rank, table in enumerate(dict.fromkeys(tables), 1):
            yield None, query, table, 1 / rank


def _run_lines(file: Path) -> Iterator[_Line]:
    with in_file(file):
        content = file.read_bytes()
        try:
            text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            raise UserError("Not a text file in Unicode. Save the run as UTF-8.") from error
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        match = len(line) < 2000 and next(filter(None, (each.fullmatch(line) for each in _RUN_LINES)), None)
        if not match:
            cure = "Write QUERY Q0 TABLE RANK SCORE TAG."
            raise problem(file, number, f"{quoted(line)} isn't a line of a TREC run. {cure}")
        try:
            score = float(match[3])
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise problem(file, number, f"The score {quoted(match[3])} isn't a finite number. Write one.")
        yield number, match[1], match[2], score


class _Ids:
    """Finds the queries, or the positions in the lake, that a name in a run stands for."""

    def __init__(self, kind: str, file: Path, named: Iterable[tuple[str, int | None]]) -> None:
        self._kind, self._file = kind, file
        self._targets: dict[str, set[int]] = defaultdict(set)
        for name, target in named:
            self._targets[name] |= set() if target is None else {target}
        self._spellings = Spellings(self._targets)

    def find(self, typed: str, line: int | None) -> set[int]:
        if typed not in self._targets:
            fits = self._spellings.fits(typed) or self._spellings.fits(unquote(typed))
            if len(fits) != 1:
                cause = "could be several" if fits else f"is no {self._kind} of this lake"
                cure = "Use the ids that `twinbench export` writes."
                raise problem(self._file, line, f"{quoted(typed)} {cause}. {cure}")
            self._targets[typed] = self._targets[fits[0]]
        return self._targets[typed]


def _frame(
    corpus: SearchCorpus, lines: Iterable[_Line], file: Path, outside_the_lake: Sequence[str] = ()
) -> pd.DataFrame:
    """A table `outside_the_lake` keeps its rank as a wrong hit, at a negative position."""
    asked = [(name, item) for item, query in enumerate(corpus.queries) for name in (query.id, *query.names)]
    queries = _Ids("query", file, [*asked, *((name, None) for name in corpus.contents.unanswerable)])
    positions = [(name, position) for position, names in enumerate(corpus.names) for name in names]
    positions += [(key, position) for position, key in enumerate(corpus.contents.ids)]
    tables = _Ids(
        "table", file, [*positions, *((name, ~number) for number, name in enumerate(outside_the_lake))]
    )
    scores: list[dict[int, float]] = [{} for _ in corpus.queries]
    given = GivenScores(file, "This query already has another score for this table. Keep one.")
    listed: set[tuple[str, str]] = set()
    for line, query, table, score in lines:
        given.add((query, table), score, line)
        listed.add((query, table))
        for item in queries.find(query, line):
            # Equal tables are one here, and take the best of their scores.
            for position in tables.find(table, line):
                scores[item][position] = max(score, scores[item].get(position, score))
    if not any(scores):
        raise problem(file, None, "No hits in it. Write lines of QUERY Q0 TABLE RANK SCORE TAG.")
    rankings = (
        without(Hits.best(list(each.values()), len(each), np.array(list(each), dtype=int)), query.ignored)
        for each, query in zip(scores, corpus.queries, strict=True)
    )
    # Counted before copies are merged and ignored tables taken out, which the program can't foresee.
    longest = max(Counter(query for query, _ in listed).values())
    return frame_of(rankings, corpus).assign(listed=longest)
