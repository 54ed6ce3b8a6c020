"""What a lake holds, and the best and the chance score of each metric. No table is decoded."""

from twinbench.core.audit import Spread, rounded_means
from twinbench.tasks.search.contract import Hits
from twinbench.tasks.search.metrics import Judged, perfect
from twinbench.tasks.search.ranking import judge_query
from twinbench.tasks.search.record import SearchAudit
from twinbench.tasks.search.types import SearchCorpus


def audit(corpus: SearchCorpus) -> SearchAudit:
    """Count the lake's tables and judgments, and judge a perfect ranking and a random one."""
    queries = corpus.queries
    relevant = [len(query.relevant) for query in queries]
    nothing = Hits.best([], 1)
    return SearchAudit(
        tables=len(corpus.names),
        duplicate_tables=sum(map(len, corpus.names)) - len(corpus.names),
        queries=len(queries),
        groups=len({query.group for query in queries}),
        relevant_pairs=sum(relevant),
        relevant_per_query=Spread.of(relevant),
        queries_with_ignored_tables=sum(bool(query.ignored) for query in queries),
        ceilings=_rounded([judge_query(perfect(query.relevant), query, corpus) for query in queries]),
        chance=_rounded([judge_query(nothing, query, corpus) for query in queries]),
        dropped=dict(corpus.dropped),
    )


def _rounded(judged: list[Judged]) -> dict[str, float]:
    return rounded_means([each.metrics for each in judged])
