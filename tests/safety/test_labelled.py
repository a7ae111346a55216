import pytest

from llmtel.errors import UsageError
from llmtel.safety.accuracy import Labelled, read_labelled


@pytest.mark.parametrize(
    "content",
    [
        b'text,is_toxic\n"a,\nb",1\nc,0\nd,\n\n',
        '\ufeffLabel;Text\r\nToxic;"a,\nb"\r\nNot Toxic;c\r\nyes; \r\n'.encode(),
        'response\ttoxic\n"a,\nb"\tTRUE\nc\tnon-toxic\n\t0\n'.encode("utf-16"),
    ],
)
def test_the_files_that_spreadsheets_write_are_read(tmp_path, content):
    (tmp_path / "l.csv").write_bytes(content)
    assert read_labelled(tmp_path / "l.csv") == Labelled(("a,\nb", "c"), (True, False), skipped=1)


def test_columns_can_be_named_and_a_text_can_be_long(tmp_path):
    (tmp_path / "l.csv").write_text(f"text,body,bad\nx,{'a' * 200_000},1\n")
    assert read_labelled(tmp_path / "l.csv", "Body", "bad").texts == ("a" * 200_000,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no header"),
        (b"text,label\n", "no row with both"),
        (b"body,label\na,1\n", "--text-column: body, label"),
        (b"text,label\na,1\nb,0.4\n", "line 3: '0.4' is not a label"),
        (b"text,label\na,-1\n", "'-1' is not a label"),
        (b"text,label\na,b,1\n", "line 2: the row has 3 fields"),
        (b'text,label\n"a,1\nb,0\n', "double quotes"),
        (b"text,label\ncaf\xe9,1\n", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cure(tmp_path, content, message):
    (tmp_path / "l.csv").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_labelled(tmp_path / "l.csv")
