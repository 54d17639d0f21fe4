import json

import pytest

from kgdst.settings import DATA

COMMANDS = [("track",), ("propagate",), ("propagate", "--graph", DATA / "figure1.tsv")]


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_any_line_end_parts_turns(end, cli):
    turns = "Thai food\nguide: And in Asia?\n\nSome laksa\n"
    found = cli("track", stdin="\ufeff" + turns.replace("\n", end))
    assert found.out == cli("track", stdin=turns).out
    assert len(found.out.splitlines()) == 3


@pytest.mark.parametrize("command", COMMANDS)
def test_a_line_that_is_too_long_costs_only_itself(command, cli):
    found = cli(*command, stdin=f"Thai food in Asia\n{'sushi ' * 9000}\nAnd laksa in Singapore\n")
    first, refused, last = map(json.loads, found.out.splitlines())
    assert refused.pop("error").startswith("This turn has 53,999 characters")
    assert refused | {"unresolved": None} == first | {"unresolved": None}
    assert "error" not in last and last != first
    assert found.code == 2 and "Standard input, line 2: This turn has" in found.err


@pytest.mark.parametrize(
    ("data", "line"),
    [("Thai\rcafé\r".encode("cp1252"), 2), ("Thai\n".encode("utf-16"), 1), ("Thai\n".encode("utf-16-le"), 1)],
)
def test_text_that_is_not_utf8_is_refused(data, line, cli):
    found = cli("track", stdin=data)
    assert (found.code, len(found.out.splitlines())) == (2, line - 1)
    assert found.err == f"Standard input, line {line}: this is not UTF-8 text. Save it as UTF-8.\n"
