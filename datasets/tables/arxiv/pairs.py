"""Pairs of result tables: similar on one leaderboard, dissimilar on one task with unrelated datasets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from twinbench.core.hashing import digest
from twinbench.datasets.tables.arxiv.results import PaperResult, Results
from twinbench.datasets.tables.pairing import corpus_of, shuffled
from twinbench.tasks.tables.types import Pair, TableCorpus

CANDIDATES = 5  # of each label, for each query table
FEWEST_PAPERS = 5  # on a leaderboard

_Leaderboard = tuple[str, str]  # task and dataset
WithLeaderboards = tuple[TableCorpus, dict[str, _Leaderboard]]


class _Plan(NamedTuple):
    fewest_candidates: int
    most_queries: int  # for each leaderboard


_BOARD = _Plan(fewest_candidates=CANDIDATES, most_queries=1)
_DEVELOPMENT = _Plan(fewest_candidates=1, most_queries=3)


def board(found: Results) -> TableCorpus:
    """One query table for each leaderboard that has enough candidates."""
    return board_with_leaderboards(found)[0]


def development(found: Results) -> TableCorpus:
    """From the leaderboards that give the board no query, and the papers that give it no table."""
    return development_with_leaderboards(found)[0]


def development_with_leaderboards(found: Results) -> WithLeaderboards:
    """The development pairs, and the leaderboard that each query table was chosen for."""
    on_board, chosen_for = board_with_leaderboards(found)
    taken = set(chosen_for.values())
    papers = {result.paper for result in found.results if result.table in on_board.tables}
    grids = {table.rows for table in on_board.tables.values()}
    left_out = [result for result in found.results if (result.task, result.dataset) not in taken]
    unseen = [
        each for each in left_out if each.paper not in papers and found.tables[each.table].rows not in grids
    ]
    leaderboards = _by_leaderboard(unseen)
    pairs, used = _pairs(leaderboards, found, _DEVELOPMENT)
    dropped = {
        "results whose paper or table is on the board": len(left_out) - len(unseen),
        "leaderboards with too few candidates": len(leaderboards) - len(set(used.values())),
    }
    return corpus_of(found.tables, pairs, dropped), used


def board_with_leaderboards(found: Results) -> WithLeaderboards:
    """The board's pairs, and the leaderboard that each query table was chosen for."""
    every = _by_leaderboard(found.results)
    large = {name: results for name, results in every.items() if len(results) >= FEWEST_PAPERS}
    pairs, used = _pairs(large, found, _BOARD)
    dropped = {
        **found.dropped,
        "leaderboards with too few papers": len(every) - len(large),
        "leaderboards with too few candidates": len(large) - len(set(used.values())),
    }
    return corpus_of(found.tables, pairs, dropped), used


def _by_leaderboard(results: Iterable[PaperResult]) -> dict[_Leaderboard, list[PaperResult]]:
    leaderboards = defaultdict(list)
    for result in results:
        leaderboards[result.task, result.dataset].append(result)
    return leaderboards


def _pairs(
    leaderboards: Mapping[_Leaderboard, Sequence[PaperResult]], found: Results, plan: _Plan
) -> tuple[list[Pair], dict[str, _Leaderboard]]:
    """The pairs, and each query table's leaderboard."""
    families = {paper: set(map(dataset_family, names)) for paper, names in found.datasets.items()}
    by_task: dict[str, list[PaperResult]] = defaultdict(list)
    for (task, _), results in leaderboards.items():
        by_task[task] += results
    pairs: list[Pair] = []
    queries: dict[str, _Leaderboard] = {}
    for (task, dataset), results in sorted(leaderboards.items()):
        wanted = plan.most_queries
        for query in sorted(results, key=lambda each: digest(each.task, each.dataset, each.table)):
            if not wanted or query.table in queries:
                continue
            similar = {each.table for each in results if each.paper != query.paper}
            unrelated = {
                e.table for e in by_task[task] if families[e.paper].isdisjoint(families[query.paper])
            }
            count = min(CANDIDATES, len(similar), len(unrelated))
            if count >= plan.fewest_candidates:
                for label, candidates in ((True, similar), (False, unrelated)):
                    chosen = shuffled(candidates, query.table)[:count]
                    pairs += [Pair(query.table, name, label, float(label), task) for name in chosen]
                queries[query.table] = task, dataset
                wanted -= 1
    return pairs, queries


def dataset_family(name: str) -> str:
    """Its first run of letters: CIFAR-10 and CIFAR100 are one family."""
    letters = re.search(r"[^\W\d_]+", name)
    return (letters[0] if letters else name).casefold()
