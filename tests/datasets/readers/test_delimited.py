import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.table_files import write_csv
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.readers.delimited import read_delimited
from twinbench.datasets.readers.files import read_tables

PLAIN = [["town", "size"], ["Oslo", "7"], ["Bern", "1"]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufefftown,size\r\nOslo,7\r\nBern,1",
        "town,size\rOslo,7\rBern,1\r",
        "\n\ntown;size\n;\n   \nOslo;7\n\nBern;1\n;\n",
        "town|size\nOslo|7\nBern|1\n",
        'town, size,\n"Oslo" , "7",\nBern, 1,\n',
        "sep=;\ntown;size\nOslo;7\nBern;1\n",
        ",town,size\n,Oslo,7\n,Bern,1\n",
    ],
)
def test_ways_of_saving_change_nothing(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_tables(tmp_path / "t.csv") == [Table.of(PLAIN)]


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("cp1252", [["Stadt", "Größe"], ["München", "12"], ["Köln", "3"]]),
        ("cp1252", [["name", "note"], ["A", "it’s fine"], ["B", "1990–1995"]]),
        ("cp1250", [["miasto", "ludność"], ["Łódź", "12"], ["Kraków", "3"]]),
        ("cp1251", [["город", "население"], ["Москва", "12"]]),
        ("shift_jis", [["都市", "人口"], ["東京", "14"], ["大阪", "9"]]),
        ("big5", [["城市", "人口"], ["台北", "12"], ["高雄", "3"]]),
        ("utf-16", PLAIN),
        ("utf-16-be", PLAIN),
        ("utf-8", [*PLAIN * 10_000, ["Tromsø", "1"]]),
    ],
)
def test_encodings(tmp_path, encoding, rows):
    write_csv(tmp_path / "t.csv", rows, encoding=encoding)
    assert read_tables(tmp_path / "t.csv") == [Table.of(rows)]


@pytest.mark.parametrize(
    "text",
    [
        "item,price\nTea,£3\nCoffee,£4\n",
        "city,temp\nOslo,3 °C\nRome,15 °C\n",
        "country,city\nNorway,Tromsø\nUK,Leeds\n",
    ],
)
def test_a_doubtful_encoding_is_refused_and_not_misread(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="cp1252")
    with pytest.raises(UserError, match=r"t.csv, line 2: The encoding is unclear: .* could be .* as UTF-8"):
        read_tables(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("text", "caption", "rows"),
    [
        ("Towns,\n,\nin 2020\na,b\n1,2", "Towns in 2020", [["a", "b"], ["1", "2"]]),
        ("Rain, by day\na;b\n" + "1,5;2,5\n" * 9, "Rain, by day", [["a", "b"], *[["1,5", "2,5"]] * 9]),
        ("Rain\na;b\n" + "1,5;2,5\n" * 9, "Rain", [["a", "b"], *[["1,5", "2,5"]] * 9]),
        (",a\nx,1", "", [["", "a"], ["x", "1"]]),
        ("a,b\n1\n1,2,3", "", [["a", "b", ""], ["1", "", ""], ["1", "2", "3"]]),
        ("town\nOslo\nBern", "", [["town"], ["Oslo"], ["Bern"]]),
        ("note\nwet; cold\ndry", "", [["note"], ["wet; cold"], ["dry"]]),
        ("price\n1,5\n2,25\n3", "", [["price"], ["1,5"], ["2,25"], ["3"]]),
        ("[a|b],[c|d]\n[e|f],[g|h]", "", [["[a|b]", "[c|d]"], ["[e|f]", "[g|h]"]]),
        ("item;price, EUR\ntea;1,5\ncake;2,5", "", [["item", "price, EUR"], ["tea", "1,5"], ["cake", "2,5"]]),
        ("a;b\nx;p, q, r\ny;s, t, u", "", [["a", "b"], ["x", "p, q, r"], ["y", "s, t, u"]]),
        ("a,tags\n1,x;y;z\n2,u;v;w", "", [["a", "tags"], ["1", "x;y;z"], ["2", "u;v;w"]]),
        (
            'a,b\n5" pipe,1\n"open,2\n"x, y",3',
            "",
            [["a", "b"], ['5" pipe', "1"], ['"open', "2"], ["x, y", "3"]],
        ),
        ('a,b\n"Big" Ben,"1,5"', "", [["a", "b"], ['"Big" Ben', "1,5"]]),
        ('a,b\n"two\nlines",\'t', "", [["a", "b"], ["two\nlines", "'t"]]),
    ],
)
def test_titles_ragged_rows_and_stray_quotes(text, caption, rows):
    assert read_delimited(text) == [Table.of(rows, caption)]


@given(
    separator=st.sampled_from(",;\t|"),
    caption=st.sampled_from(["", "Rain by day"]),
    body=st.lists(
        st.lists(st.text("ab1é,;|\"'\\", min_size=1, max_size=5), min_size=3, max_size=3), min_size=1
    ),
)
def test_any_cells_survive_any_separator(tmp_path_factory, separator, caption, body):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    rows = [["x", "y", "z"], *body]
    write_csv(path, rows, caption, separator)
    assert read_tables(path) == [Table.of(rows, caption)]


@given(st.text('ab,;"\n \t'))
def test_no_text_is_lost(text):
    kept = "".join(table.caption + "".join(map("".join, table.rows)) for table in read_delimited(text))
    assert [letter for letter in kept if letter in "ab"] == [letter for letter in text if letter in "ab"]
