import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.table_files import write_csv
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import read_content
from twinbench.datasets.sources.references import read_tables

PLAIN = [["town", "size"], ["Oslo", "7"], ["Bern", "1"]]


def read_delimited(text, name="t.csv", **options):
    return read_content(name, text.encode(), **options)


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
        ("utf-8", [*PLAIN * 10_000, ["Tromsø", "1"]]),
        ("cp1252", [*[["x" * 999, "7"]] * 1100, ["Größe in München", "1"]]),
    ],
)
def test_encodings(tmp_path, encoding, rows):
    write_csv(tmp_path / "t.csv", rows, encoding=encoding)
    assert read_tables(tmp_path / "t.csv") == [Table.of(rows)]


def test_a_guess_is_never_silent_and_can_be_overridden(tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_text("Stadt,Größe\nMünchen,12\n", encoding="cp1252")
    read_tables(path)
    assert "Guessed the encoding windows-1252" in capsys.readouterr().err
    with guessed_encodings() as guesses:
        read_tables(path)
    assert guesses == {str(path): "windows-1252"}
    assert read_tables(path, encoding="cp1251")[0].header == ("Stadt", "GrцЯe")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_no_guess(encoding):
    with guessed_encodings() as guesses:
        assert read_content("t.csv", "Größe\n東京".encode(encoding)) == [Table.of([["Größe"], ["東京"]])]
    assert guesses == {}


@pytest.mark.parametrize("plain_rows", [0, 1100])
def test_a_named_encoding_leaves_utf_8_files_alone(plain_rows):
    rows = [["town", "size"], *[["x" * 999, "7"]] * plain_rows, ["Łódź", "1"]]
    text = "\n".join(map(",".join, rows))
    for saved_as in ("utf-8", "cp1250"):
        assert read_content("t.csv", text.encode(saved_as), encoding="cp1250") == [Table.of(rows)]


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "mac-roman", "cp437"])
def test_any_encoding_can_be_named(encoding):
    assert read_content("t.csv", "é,b\n".encode(encoding), encoding=encoding) == [Table.of([["é", "b"]])]


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        ("a,b\n".encode("utf-16-le"), None, "line 1: .*--encoding"),
        (b"a,b\n1,2\n\xe9,3\n", "utf-8", "line 3: Not utf-8 text"),
        (b"a,b\n\xc3", "utf-8", "line 2: Not utf-8 text"),
        (b"a", "hex", "Unknown encoding 'hex'"),
        (b"404: Not Found", None, "error message"),
        (b'{"message": "Not Found"}', None, "Holds JSON"),
        (gzip.compress(b"a,b\n" * 99, mtime=0)[:-9], None, "Not a readable gzip"),
    ],
)
def test_what_is_not_delimited_text_is_refused(content, encoding, message):
    with pytest.raises(UserError, match=message):
        read_content("t.csv", content, encoding=encoding)


def test_a_text_file_is_a_table_only_if_it_has_columns():
    assert read_delimited("town\tsize\nOslo\t7\nBern\t1", "t.txt") == [Table.of(PLAIN)]
    assert read_delimited("town  size\nOslo     7\nBern     1 \n", "t.txt") == [Table.of(PLAIN)]
    with pytest.raises(UserError, match="No table"):
        read_delimited("Read me, please.\n\nThese files hold towns.\nAsk us, or not, for more.", "t.txt")


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "note", ["Note {}", "# Note {}, unchecked; local time", "Gauge {}{}North", "Note {}{}{}{}"]
)
def test_dozens_of_notes_join_the_caption(separator, note):
    rows = [["hour", "height", "trend", "wind"], ["6", "2,5", "up", "N"], ["12", "3,5", "down", "S"]]
    notes = [note.format(number, *separator * 3) for number in range(40)]
    body = [separator.join(f'"{cell}"' if separator in cell else cell for cell in row) for row in rows]
    [table] = read_delimited("\n".join(["Tides", *notes, *body]))
    assert table.rows == Table.of(rows).rows
    assert table.caption.startswith("Tides ")
    assert "39" in table.caption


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
        ("Counts\n1,2,3\n4,5,6", "Counts", [["1", "2", "3"], ["4", "5", "6"]]),
        ("amount\n1,234\n12,345,678", "", [["amount"], ["1,234"], ["12,345,678"]]),
        ("Full name\nAna Moss\nPer Lind", "", [["Full name"], ["Ana Moss"], ["Per Lind"]]),
        ("Room number\nRoom 1\nRoom 2", "", [["Room number"], ["Room 1"], ["Room 2"]]),
        (
            "Address\n1 High St, Leeds, UK\nBath, UK",
            "",
            [["Address"], ["1 High St, Leeds, UK"], ["Bath, UK"]],
        ),
        ("Week of\n7 May\n14 May", "", [["Week of"], ["7 May"], ["14 May"]]),
        ("GDP; rank\n36\n23", "", [["GDP; rank"], ["36"], ["23"]]),
        ("Towns\ntown, size\nOslo, 7\nBern, 1", "Towns", PLAIN),
        ("Sales, by area\narea,q1,q2\nN,1,2", "Sales, by area", [["area", "q1", "q2"], ["N", "1", "2"]]),
        ("a,b\nx,1,2\ny,3,4", "", [["a", "b", ""], ["x", "1", "2"], ["y", "3", "4"]]),
        ("a,,\nx,,\ny,1,2\nz,,", "", [["a", "", ""], ["x", "", ""], ["y", "1", "2"], ["z", "", ""]]),
        ('a,b\n"C:\\dir\\",1', "", [["a", "b"], ["C:\\dir\\", "1"]]),
        ('a,b\n"5\\"",C:\\dir\n"x\\", y",2', "", [["a", "b"], ['5"', "C:\\dir"], ['x", y', "2"]]),
        ("'a';'b'\n'O''Neil; P';NULL\n'd\\'Arc';2", "", [["a", "b"], ["O'Neil; P", "NULL"], ["d'Arc", "2"]]),
        ("a,b\nOslo,'x'\nBern,'y'", "", [["a", "b"], ["Oslo", "'x'"], ["Bern", "'y'"]]),
        ('a,b\n1,"Hello\nworld, again"', "", [["a", "b"], ["1", "Hello\nworld, again"]]),
        (
            "K1|MOSS,T|Leeds|40\nK2|REED,K|York|15",
            "",
            [["K1", "MOSS,T", "Leeds", "40"], ["K2", "REED,K", "York", "15"]],
        ),
        ("Al;1,5\nBo;2,5", "", [["Al", "1,5"], ["Bo", "2,5"]]),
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
    [table] = read_delimited(text := f"{text}a")
    kept = table.caption + "".join(map("".join, table.rows))
    assert [letter for letter in kept if letter in "ab"] == [letter for letter in text if letter in "ab"]


@pytest.mark.parametrize(
    ("note", "table", "separator"),
    [
        ("# Note {}: measured on site, by hand", "day\theat\n1\t7\n2\t8", "\t"),
        ("Line {} of the licence, which says much, and more", "name|city\nAnn|Oslo\nBo|Rome", "|"),
        ("Gauge {} = 1,5 m", "day;heat;wind\n" + "1;7,5;3\n" * 300, ";"),
        ("key{}\tvalue", "t,x,y\n1,2,3\n4,5,6", ","),
    ],
)
def test_notes_with_a_separator_of_their_own_are_not_the_table(note, table, separator):
    [found] = read_delimited("\n".join([*map(note.format, range(45)), table]))
    assert found.rows == Table.of(line.split(separator) for line in table.splitlines()).rows
    assert "44" in found.caption


@pytest.mark.parametrize(
    ("line", "separator"),
    [
        ("0.38,a|b", ","),
        ("red;blue,7", ","),
        ("Moss,Ana;2020-01-20", ";"),
        ("1,5;2,5", ";"),
        ("7|http://a.org/x?a=1;b=2", "|"),
    ],
)
def test_the_cells_settle_a_tie_between_separators(line, separator):
    [table] = read_delimited(f"{line}\n" * 5)
    assert table.header == tuple(line.split(separator))


def test_notes_below_a_table_do_not_take_its_place():
    [found] = read_delimited("town,size\n" + "Oslo,7\n" * 9 + "By\tus\nOn\tMonday\nFor\tyou")
    assert found.header == ("town", "size")


def test_cells_of_several_lines_hide_no_separator_in_a_long_file(tmp_path):
    rows = [["id", "note", "tags"], *[["1", "a|b\nc|d\ne|f", "x"]] * 100]
    write_csv(tmp_path / "t.csv", rows)
    assert read_tables(tmp_path / "t.csv") == [Table.of(rows)]
