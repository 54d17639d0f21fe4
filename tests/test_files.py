import pytest

from kgdst.errors import InputError
from kgdst.files import plain_text, replacing


@pytest.mark.parametrize("end", [b"\n", b"\r", b"\r\n"])
def test_the_line_that_is_not_utf8_is_named(end):
    with pytest.raises(InputError, match="notes, line 3: this is not UTF-8"):
        plain_text(b"\xef\xbb\xbf" + end.join([b"a", b"", b"\xe9"]), "notes")


def test_the_longest_file_name_can_be_written(tmp_path):
    with replacing(path := tmp_path / ("x" * 255)) as scratch:
        scratch.write_text("whole")
    assert path.read_text() == "whole"
