import io

import pytest

from twinbench import UserError
from twinbench.datasets.readers import input_file
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import read_content


@pytest.mark.parametrize("ending", ["", "\n", "\r\n3,Pub\r\n", "\n3,Pub"])
@pytest.mark.parametrize("block", [20, 21, 2**19])
def test_an_only_accent_may_end_a_line_a_block_or_the_file(monkeypatch, ending, block):
    monkeypatch.setattr(input_file, "_BLOCK_BYTES", block)
    with guessed_encodings() as guesses:
        text = input_file.InputFile(
            "t.csv", opener=lambda: io.BytesIO(f"id,name\n1,Bar\n2,Café{ending}".encode("cp1252"))
        ).text()
    assert list(guesses) == ["t.csv"]
    assert text.split("\n")[2] == "2,Café"


@pytest.mark.parametrize("encoding", ["latin1", "cp1252", "cp1250"])
def test_bytes_that_only_python_leaves_undefined_are_read_as_a_browser_does(encoding):
    [table] = read_content("t.csv", b"a,b\nx\x81\x90y,caf\xe9 \x96\n", encoding=encoding)
    assert table.rows[1] == ("x\x81\x90y", "café –")


@pytest.mark.parametrize("fault", [b"\0", b"\xff"])
def test_a_fault_in_a_later_block_is_named_by_its_line(monkeypatch, fault):
    monkeypatch.setattr(input_file, "_BLOCK_BYTES", 50)
    content = ("name,n\r\n" + "Zoë,1\n" * 99).encode() + b"x" + fault + b",2\n"
    with pytest.raises(UserError, match="line 101: Not"):
        read_content("t.csv", content)


def test_a_named_encoding_reads_what_was_appended_to_utf_8():
    content = ("name,n\n" + "Zoë,1\n" * 3000).encode() + "René,2\n".encode("cp1252")
    [table] = read_content("t.csv", content, encoding="latin1")
    assert table.rows[-2:] == (("Zoë", "1"), ("René", "2"))


@pytest.mark.parametrize("name", ["latin1", "latin-1", "latin_1", "ISO8859_1"])
def test_every_spelling_of_latin_1_reads_as_in_a_browser(name):
    [table] = read_content("t.csv", b"a,b\n1,\x93x\x81\n", encoding=name)
    assert table.body == (("1", "“x\x81"),)
