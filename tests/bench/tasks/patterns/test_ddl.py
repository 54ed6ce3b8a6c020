import pytest

from support.toy_sql import DDL, TABLES_JSON
from twinbench.core.errors import UserError
from twinbench.tasks.patterns.sql.ddl import ddl_schema
from twinbench.tasks.patterns.sql.schemas import listed_schemas

SCRIPTS = [  # the dialect, the script, and its tables and links
    (
        "snowflake",
        """create or replace TRANSIENT TABLE boats (id NUMBER, name VARCHAR);
        create or replace TABLE ports cluster by (town)(id NUMBER, town VARCHAR);""",
        "boats(id, name) ports(id, town)",
    ),
    (
        "postgres",
        """CREATE TABLE live.boats (id int, port int REFERENCES ports); CREATE TABLE old.boats (closed date);
        CREATE TABLE old.ports (id int); CREATE TABLE live.ports (id int);""",
        "live.boats(id, port) live.ports(id) old.boats(closed) old.ports(id) live.boats-live.ports",
    ),
    (
        "tsql",
        """CREATE TABLE [dbo].[ports]([id] [int] IDENTITY(1,1), INDEX ix NONCLUSTERED (id)) ON [PRIMARY]
        GO
        CREATE TABLE [dbo].[boats]([id] [int] NOT NULL, [ref] [int] NULL) ON [PRIMARY]
        GO
        ALTER TABLE [dbo].[boats] WITH CHECK ADD CONSTRAINT [f] FOREIGN KEY([ref])
        REFERENCES [dbo].[ports] ([id])
        GO""".replace("\n", "\r\n"),
        "boats(id, ref) ports(id) boats-ports",
    ),
    (
        "postgres",
        "\\connect fleet\nCREATE TABLE public.boats (id integer, ref integer);\n"
        "CREATE TABLE ports (id int);\n"
        "COPY public.boats (id, ref) FROM stdin;\n1\tFisher's Luck\n\\.\n"
        "ALTER TABLE ONLY public.boats ADD CONSTRAINT f FOREIGN KEY (ref) REFERENCES public.ports(id);",
        "boats(id, ref) ports(id) boats-ports",
    ),
    (
        "mysql",
        "CREATE TABLE `boats` (\n`id` int unsigned, name text, KEY k (name(9)), INDEX name (name)\n"
        ") ENGINE=InnoDB;\n"
        "INSERT INTO boats VALUES (1, 'Fisher\\'s');\nCREATE TABLE ports (id int, INDEX i (id));",
        "boats(id, name) ports(id)",
    ),
    (
        "bigquery",
        "CREATE TABLE d.boats (id INT64, home STRUCT<a STRING, b STRING>, t NUMERIC);",
        "boats(id, home, t)",
    ),
    (
        "oracle",
        """CREATE TABLE "H"."BOATS" ("ID" NUMBER(6,0) NOT NULL ENABLE, "N" VARCHAR2(20 BYTE),
        CONSTRAINT "P" PRIMARY KEY ("ID") USING INDEX PCTFREE 10 ENABLE) STORAGE(INITIAL 65536)
        /""",
        "BOATS(ID, N)",
    ),
    (
        "postgres",
        """CREATE TABLE a (x int, y int); CREATE TABLE gone (x int); CREATE TABLE b AS SELECT x AS z FROM a;
        ALTER TABLE a ADD COLUMN w int REFERENCES b (z); ALTER TABLE a DROP COLUMN x; DROP TABLE gone;
        ALTER TABLE a RENAME COLUMN y TO v;""",
        "a(v, w) b(z) a-b",
    ),
    (
        "mysql",
        """CREATE TABLE a (id int);
        DELIMITER $$
        CREATE DEFINER=`me`@`%` PROCEDURE p() BEGIN DROP TABLE a; CREATE TABLE scratch (x int); END $$
        CREATE TABLE b (id int)$$
        DELIMITER ;""",
        "a(id) b(id)",
    ),
    (
        "tsql",
        """CREATE TABLE a (id int); CREATE TABLE #t (x int)
        GO
        ALTER TABLE a ADD DEFAULT ((0)) FOR id
        GO
        ALTER TABLE a ADD x [dbo].[Flag] SPARSE NULL, y decimal(9, 2)
        GO
        CREATE PROCEDURE p AS BEGIN DROP TABLE a; CREATE TABLE scratch (x int); END
        GO""",
        "a(id, x, y)",
    ),
    (
        "postgres",
        """CREATE TABLE a (id int); CREATE TABLE b (a_id int);
        CREATE FUNCTION f() RETURNS void AS $_$ BEGIN DROP TABLE a; END $_$ LANGUAGE plpgsql;
        DO $$ BEGIN ALTER TABLE b ADD CONSTRAINT f FOREIGN KEY (a_id) REFERENCES a (id);
        EXCEPTION WHEN duplicate_object THEN null; END $$;""",
        "a(id) b(a_id) a-b",
    ),
    (
        "mysql",
        """CREATE TABLE a (id int, x int, y int, 2020_sales int);
        ALTER TABLE a ADD PRIMARY KEY (id), ADD KEY k (x, y), ADD z int unsigned zerofill AFTER id;
        ALTER TABLE a DROP y;
        ALTER TABLE a CHANGE x w int, MODIFY id int NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=3;
        RENAME TABLE a TO b;""",
        "b(id, w, 2020_sales, z)",
    ),
    ("sqlite", "CREATE TABLE a(id); CREATE TABLE sqlite_sequence(name,seq);", "a(id)"),
]


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(("dialect", "script", "expected"), SCRIPTS, ids=range(len(SCRIPTS)))
def test_a_script_gives_its_schema_whether_or_not_its_dialect_is_named(dialect, script, expected, is_named):
    schema = ddl_schema(script, dialect if is_named else "sqlite")
    tables = [f"{name}({', '.join(columns)})" for name, columns in schema.tables]
    links = [f"{schema.tables[first][0]}-{schema.tables[second][0]}" for first, second in schema.links]
    assert " ".join(tables + links) == expected


def test_a_foreign_key_follows_a_table_that_is_renamed():
    script = "CREATE TABLE b (z int); CREATE TABLE a (w int REFERENCES b); ALTER TABLE b RENAME TO c"
    assert ddl_schema(script, "postgres") == ddl_schema("CREATE TABLE c (z); CREATE TABLE a (w REFERENCES c)")


def test_a_script_without_a_table_is_refused():
    with pytest.raises(UserError, match="No CREATE TABLE"):
        ddl_schema("CREATE VIEW v AS SELECT 1")


def test_ddl_and_tables_json_give_one_schema():
    assert ddl_schema(DDL) == ddl_schema(DDL.replace(";", "")) == listed_schemas(TABLES_JSON)["geo"]


def test_a_dump_is_read_past_its_other_statements():
    dump = """SET x = 1; CREATE TABLE IF NOT EXISTS public.`a b` (`id` int(11), key varchar(9),
        p decimal(9, 2), PRIMARY KEY (`id`), KEY by_p (p)) ENGINE=InnoDB;
        CREATE TABLE c (a_id int); INSERT INTO c VALUES (';');
        ALTER TABLE ONLY public.c ADD CONSTRAINT f FOREIGN KEY (a_id) REFERENCES public.`a b`(id);"""
    schema = ddl_schema(dump, "mysql")
    assert (schema.tables, schema.links) == ((("a b", ("id", "key", "p")), ("c", ("a_id",))), ((0, 1),))
