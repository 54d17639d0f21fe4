"""The guide "Your own domain", followed as it is written."""

import ast
import json
import os
import re
import subprocess

import pytest
from conftest import PATH, ROOT

GUIDE = (ROOT / "docs/own-domain.md").read_text("utf-8")


def shell(script):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": PATH},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_guide_gives_the_frames_that_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shown, last = 0, ""
    for prose, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", GUIDE, re.DOTALL):
        if saved := re.search(r"Save [\w ]+ as `(.+?)`", prose):
            (tmp_path / saved[1]).write_text(block, "utf-8")
        elif language == "sh":
            last = shell(block)
            if "kgdst track" in block:
                frame = json.loads(last.splitlines()[-1])["frame"]
        elif language == "python":
            exec(block, {})
            frame = {slot: list(values) for slot, values in ast.literal_eval(capsys.readouterr().out).items()}
        else:
            assert frame == json.loads(block)
            shown += 1
    assert shown == 3
    assert len((tmp_path / "bikes.yaml").read_text("utf-8").splitlines()) == 10
    assert re.findall(r"accuracy +(\S+)", last) == ["1.000", "1.000"]
