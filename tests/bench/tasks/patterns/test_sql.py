from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.toy_sql import DDL, TABLES_JSON
from twinbench.core.errors import UserError
from twinbench.tasks.patterns.similarity import skeleton_similarities, skeleton_vectors
from twinbench.tasks.patterns.sql import sql_pattern, structure_of
from twinbench.tasks.patterns.sql.schemas import ddl_schema, listed_schemas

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
    patterns = [{sql_pattern(sql) for sql in alike} for alike in STRUCTURES]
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


def test_ddl_and_tables_json_give_one_schema():
    assert ddl_schema(DDL) == ddl_schema(DDL.replace(";", "")) == listed_schemas(TABLES_JSON)["geo"]


def test_a_dump_is_read_past_its_other_statements():
    dump = """SET x = 1; CREATE TABLE IF NOT EXISTS public.`a b` (`id` int(11), key varchar(9),
        p decimal(9, 2), PRIMARY KEY (`id`), KEY by_p (p)) ENGINE=InnoDB;
        CREATE TABLE c (a_id int); INSERT INTO c VALUES (';');
        ALTER TABLE ONLY public.c ADD CONSTRAINT f FOREIGN KEY (a_id) REFERENCES public.`a b`(id);"""
    schema = ddl_schema(dump, "mysql")
    assert (schema.tables, schema.links) == ((("a b", ("id", "key", "p")), ("c", ("a_id",))), ((0, 1),))


WORDS = (
    "select from where join on order by group ( ) , . * a t 1 'x' \"y\" = not in as union limit create table"
)


@given(
    st.sampled_from(["select a from t ", "select ", "create table "]),
    st.lists(st.sampled_from(WORDS.split())),
)
def test_any_text_gives_a_structure_or_a_message(start, words):
    read = ddl_schema if "create" in start else sql_pattern
    with suppress(UserError):
        assert read(start + " ".join(words))
