from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.similarity import skeleton_similarities, skeleton_vectors
from twinbench.tasks.patterns.sql import CONSTITUENTS, structure_of
from twinbench.tasks.patterns.sql.ddl import ddl_schema
from twinbench.tasks.patterns.sql.stored import in_stored_spelling
from twinbench.tasks.patterns.types import Question

# Those on one line have the same structure, and no two lines have.
STRUCTURES = [
    ["SELECT a FROM t", "select T1.`b` AS c from s.u AS T1; -- note", "(SELECT [a b] FROM t)"],
    ["SELECT * FROM t", "SELECT t.* FROM t"],
    ["SELECT a, MAX(b) FROM t", "SELECT max(c), d FROM u"],
    ["SELECT DISTINCT a FROM t"],
    ["SELECT COUNT(a) FROM t"],
    ["SELECT COUNT(DISTINCT a) FROM t"],
    ["SELECT own(a) FROM t", "SELECT OWN(b) FROM u"],
    ["SELECT a FROM t WHERE b = 1", "SELECT a FROM t WHERE (c = 'x')", 'SELECT a FROM t WHERE c = "x"'],
    ["SELECT a FROM t WHERE b > -1.5", "SELECT a FROM t WHERE b > ?", "SELECT a FROM t WHERE 1 < b"],
    ["SELECT a FROM t WHERE b = 1 AND c > 2 AND d = 3", "SELECT a FROM t WHERE c > 2 AND (b = 1 AND d = 3)"],
    ["SELECT a FROM t WHERE b = 1 OR c > 2 OR d = 3"],
    ["SELECT a FROM t WHERE b IN (1)", "SELECT a FROM t WHERE b IN ('x', 'y')"],
    ["SELECT a FROM t WHERE b NOT IN (1)", "SELECT a FROM t WHERE NOT (b IN (1))"],
    ["SELECT a FROM t WHERE b LIKE 'x'"],
    ["SELECT a FROM t WHERE b NOT LIKE 'x'", "SELECT a FROM t WHERE NOT b LIKE 'x'"],
    ["SELECT a FROM t WHERE b IS NULL"],
    ["SELECT a FROM t WHERE b IS NOT NULL", "SELECT a FROM t WHERE NOT b IS NULL"],
    ["SELECT a FROM t WHERE b IN (SELECT c FROM u)"],
    ["SELECT a FROM t WHERE b IN (SELECT c FROM u WHERE d = 1)"],
    [
        "SELECT a FROM t JOIN u ON t.a = u.a",
        "SELECT a FROM t x INNER JOIN u y USING (b)",
        "SELECT a FROM t, u WHERE t.a = u.a",
    ],
    ["SELECT a FROM t LEFT JOIN u ON t.a = u.a", "SELECT a FROM t LEFT OUTER JOIN u ON t.a = u.a"],
    ["SELECT a FROM t, u", "SELECT a FROM t CROSS JOIN u"],
    ["SELECT a FROM (SELECT a FROM t) x", "SELECT b FROM (SELECT b FROM u)"],
    ["SELECT a FROM t GROUP BY a"],
    ["SELECT a FROM t GROUP BY a HAVING COUNT(*) > 1"],
    ["SELECT a FROM t ORDER BY a", "SELECT a FROM t ORDER BY 1 ASC"],
    ["SELECT a FROM t ORDER BY a DESC"],
    ["SELECT a FROM t ORDER BY a DESC LIMIT 1", "SELECT a FROM t ORDER BY a DESC FETCH FIRST 1 ROWS ONLY"],
    ["SELECT a FROM t ORDER BY a DESC LIMIT 2", "SELECT a FROM t ORDER BY b DESC LIMIT 5"],
    ["SELECT COUNT(*) FROM t", "SELECT count(1) FROM t"],
    ["SELECT a FROM t WHERE b > c", "SELECT a FROM t WHERE b < c", 'SELECT "a" FROM t WHERE "b" > "c"'],
    ["SELECT a FROM t WHERE b < 1", "SELECT a FROM t WHERE 1 > b"],
    ["SELECT a FROM t WHERE b > (SELECT AVG(b) FROM t)", "SELECT a FROM t WHERE (SELECT AVG(b) FROM t) < b"],
    [
        "SELECT a FROM t JOIN u ON t.a = u.a WHERE b > 1",
        "SELECT a FROM t, u WHERE 1 < b AND t.a = u.a",
        "SELECT a FROM t JOIN u ON t.a = u.a AND b > 1",
    ],
    [
        "SELECT a, SUM(b) FROM t GROUP BY a ORDER BY SUM(b)",
        "SELECT a, SUM(b) AS n FROM t GROUP BY 1 ORDER BY n",
        "SELECT a, SUM(b) AS b FROM t GROUP BY a ORDER BY SUM(b)",
        "SELECT a, SUM(b) FROM t GROUP BY a ORDER BY 2",
    ],
    [
        "SELECT IIF(a = 1, b, 0) FROM t",
        "SELECT CASE WHEN a = 1 THEN b ELSE 0 END FROM t",
        "SELECT CASE a WHEN 1 THEN b ELSE 0 END FROM t",
    ],
    ["SELECT IIF(a = 1, b, NULL) FROM t", "SELECT CASE WHEN a = 1 THEN b END FROM t"],
    [
        "SELECT a FROM t INTERSECT SELECT a FROM u WHERE b > 1",
        "SELECT a FROM u WHERE b > 1 INTERSECT SELECT a FROM t",
    ],
    ["SELECT a FROM t EXCEPT SELECT a FROM u WHERE b > 1"],
    ["SELECT a FROM u WHERE b > 1 EXCEPT SELECT a FROM t"],
    ["SELECT a FROM t UNION SELECT a FROM u"],
    ["SELECT a FROM t UNION ALL SELECT a FROM u"],
    ["SELECT a FROM t EXCEPT SELECT a FROM u"],
    ["WITH x AS (SELECT a FROM t) SELECT a FROM x", "WITH y(b) AS (SELECT b FROM u) SELECT b FROM y"],
    ["SELECT RANK() OVER (ORDER BY a) FROM t"],
]


def test_sql_is_reduced_to_its_structure():
    patterns = [{structure_of(sql).pattern for sql in alike} for alike in STRUCTURES]
    assert [each for each in patterns if len(each) > 1] == []
    assert len(set().union(*patterns)) == len(STRUCTURES)


@pytest.mark.parametrize(
    ("sql", "skeleton"),
    [
        ("SELECT T1.a, b AS c FROM t AS T1 JOIN u T2 ON T1.x = T2.y;", "select _ from _"),
        (
            "SELECT count(*) FROM t WHERE a > -1 AND b = 'x' OR c != \"y\"",
            "select count ( _ ) from _ where _",
        ),
        ("SELECT a * 2 FROM t ORDER BY count(*) LIMIT 3", "select _ * _ from _ order by _ ( _ ) asc limit _"),
        (
            "SELECT date FROM t WHERE a IN (SELECT a FROM u LEFT JOIN v USING (a) ORDER BY b) GROUP BY a, b",
            "select _ from _ where _ in ( select _ from _ order by _ asc ) group by _",
        ),
    ],
)
def test_skeletons(sql, skeleton):
    assert structure_of(sql).skeleton == skeleton


def test_similarity_is_the_jaccard_index_of_multisets():
    vectors = skeleton_vectors(["select _ from _", "select _ from _ where _", ""])
    assert skeleton_similarities(vectors[:1], vectors).tolist() == [[1, 4 / 6, 0]]


def test_a_querys_key_ignores_its_spelling_but_not_its_names_or_values():
    same = [
        "SELECT a AS x FROM t WHERE b = 'c' ORDER BY x",
        'select T.`A` y from t T where T.b="c" order by y;',
    ]
    others = [same[0].replace("'c'", "'d'"), same[0].replace("FROM t", "FROM u")]
    assert len({structure_of(sql).query_key for sql in same}) == 1
    assert len({structure_of(sql).query_key for sql in same + others}) == 3


def test_an_alias_that_is_spelt_like_its_function_leaves_the_key_alone():
    def key(function, alias):
        return structure_of(f"SELECT {function}(a) AS {alias} FROM t GROUP BY b ORDER BY {alias}").query_key

    assert key("COUNT", "count") == key("COUNT", "n")
    assert key("MIN", "min") != key("MAX", "max")


@pytest.mark.parametrize(
    ("dialect", "sql", "clause", "shape"),
    [
        ("sqlite", "SELECT STRFTIME('%Y', 'now'), a || b FROM t", "select", "concat(_, _), strftime(?, ?)"),
        ("sqlite", "SELECT MAX(a, b), CURRENT_TIME FROM t", "select", "current_time, max(_, _)"),
        (
            "sqlite",
            "SELECT DENSE_RANK() OVER (ORDER BY a) FROM t",
            "select",
            "window(dense_rank(), order(_))",
        ),
        ("sqlite", "SELECT a FROM t WHERE a IS NOT ''", "where", "not(is(_, ?))"),
        ("tsql", "SELECT DATEADD(day, 1, a) FROM t WITH (NOLOCK)", "select", "dateadd(?, ?, _)"),
        ("postgres", "SELECT DATE_TRUNC('day', day) FROM t", "select", "date_trunc(?, _)"),
        ("tsql", "SELECT TOP 5 WITH TIES a FROM t ORDER BY a", "limit", "limit(k with ties)"),
        (
            "tsql",
            "SELECT * FROM t PIVOT (SUM(a) FOR b IN ([x], [y])) p",
            "from",
            "table pivot(sum(_) for _ in (_))",
        ),
        (
            "sqlite",
            "SELECT * FROM t PIVOT (SUM(a) FOR b IN (1, 2))",
            "from",
            "table pivot(sum(_) for _ in (?))",
        ),
        (
            "tsql",
            "SELECT * FROM t JOIN u ON t.a = u.a PIVOT (SUM(a) FOR b IN ([x])) p",
            "from",
            "table join table on _ = _ pivot(sum(_) for _ in (_))",
        ),
        ("tsql", "SELECT a FROM t CROSS APPLY f(t.a) x", "from", "table join cross apply f(_)"),
        ("tsql", "SELECT a FROM t OUTER APPLY f(t.a) x", "from", "table join outer apply f(_)"),
        ("spark", "SELECT a FROM t LATERAL VIEW explode(b) e AS c", "from", "table lateral view explode(_)"),
        ("postgres", "SELECT a FROM t TABLESAMPLE SYSTEM (9)", "from", "table tablesample system (?)"),
        ("bigquery", "SELECT * EXCEPT (a) FROM t", "select", "* except (_)"),
        ("oracle", "SELECT a FROM t, u WHERE a = b(+)", "where", "_ = _(+)"),
    ],
)
def test_a_pattern_has_the_words_of_sql_and_every_clause(dialect, sql, clause, shape):
    assert structure_of(sql, dialect).pattern[CONSTITUENTS.index(clause)] == shape


@pytest.mark.parametrize(
    "value", ["E'x'", "$$x$$", "B'01'", "{{x}}", "{{ var('x') }}", "${x}", "$1", ":x", "%(x)s"]
)
def test_a_value_is_one_however_it_is_written(value):
    plain, other = (structure_of(f"SELECT a FROM t WHERE b = {each}", "postgres") for each in ("'x'", value))
    assert (other.pattern, other.skeleton, other.names) == (plain.pattern, plain.skeleton, plain.names)


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        (
            "t JOIN u ON t.a = u.a JOIN v ON u.b = v.b",
            "((t JOIN u ON ((t.a = u.a))) JOIN v ON ((u.b = v.b)))",
        ),
        ("t JOIN u ON t.a = u.a JOIN v ON u.b = v.b", "t JOIN (u JOIN v ON u.b = v.b) ON t.a = u.a"),
        ("t LEFT JOIN u ON t.a = u.a WHERE t.b > 1", "(t LEFT JOIN (u) ON t.a = u.a) WHERE t.b > 1"),
        ("(SELECT a FROM t) x JOIN u ON x.a = u.a", "((SELECT a FROM t) x JOIN u ON x.a = u.a)"),
        ("t LEFT JOIN u ON t.a = u.a WHERE t.b > 1", "u, t WHERE t.b > 1 AND u.a(+) = t.a"),
    ],
)
def test_joins_are_the_same_however_they_are_written(plain, other):
    first, second = (structure_of(f"SELECT t.a FROM {each}", "oracle") for each in (plain, other))
    assert (first.pattern, first.skeleton) == (second.pattern, second.skeleton)


def test_names_are_those_of_the_database_and_not_the_querys_own():
    sql = """WITH c(n) AS (SELECT COUNT(x) FROM s.T) SELECT n, SUM(y) AS y, z AS w, u.*
        FROM c JOIN u USING (k) WHERE z = "Oslo" ORDER BY w"""
    assert structure_of(sql).names == (*(f"column {each}" for each in "kxyz"), "table t", "table u")


def test_an_added_query_gets_the_pattern_that_a_stored_model_has_for_it():
    old = ("timetostr(tsordstotimestamp(_), ?)", "table", *"------")
    queries = ["SELECT strftime('%m', b) FROM u", "SELECT a FROM t"]
    added = [
        Question("", "", group="", part="train", sql=sql, **structure_of(sql)._asdict()) for sql in queries
    ]
    respelled = in_stored_spelling(added, [("SELECT strftime('%Y', a) FROM t", old), (None, ())], "sqlite")
    assert [each.pattern for each in respelled] == [old, added[1].pattern]


WORDS = (
    "select from where join on order by group ( ) , . * a t 1 'x' \"y\" = not in as union limit "
    "create table (+) {{x}} over pivot for all"
)


@given(
    st.sampled_from(["select a from t ", "select ", "create table "]),
    st.lists(st.sampled_from(WORDS.split())),
)
def test_any_text_gives_a_structure_or_a_message(start, words):
    read = ddl_schema if "create" in start else structure_of
    with suppress(UserError):
        assert read(start + " ".join(words))
