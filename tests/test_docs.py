"""The manual's commands run, its options exist, and its links lead somewhere."""

import os
import pkgutil
import re
import subprocess

import pytest
from conftest import PATH, ROOT
from typer.main import get_command

import kgdst
from kgdst.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(group, prefix="kgdst"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            options = {
                option for parameter in command.params for option in parameter.opts + parameter.secondary_opts
            }
            yield f"{prefix} {name}", options


COMMANDS = dict(commands(get_command(app)))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_options_and_links_exist(page):
    text = page.read_text("utf-8")
    for name, options in COMMANDS.items():
        for rest in re.findall(rf"{name}\b((?:(?!kgdst )[^`\n#])*)", text):
            assert set(re.findall(r"--[a-z-]+", rest)) <= options | {"--help"}, f"{name}{rest}"
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"```.*?```|`.*?`", "", text, flags=re.DOTALL))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_reference_session_runs(tmp_path):
    (script,) = blocks("docs/reference.md", "sh")
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": PATH},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert '"INFO": ["Fee"]' in done.stdout
    assert "all, all, 1, f1" in done.stdout


@pytest.mark.parametrize("page", ["docs/reference.md", "docs/architecture.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (code,) = blocks(page, "python")
    exec(code, {"__name__": __name__})
    assert "Metrics(accuracy=0." in capsys.readouterr().out


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs" / "tour.ipynb"], ids=lambda page: page.name)
def test_the_docs_show_only_exported_names(page):
    text = page.read_text("utf-8")
    assert re.findall(r"(?:from|import) kgdst\.[\w.]+", text) == []
    used = set(re.findall(r"(?<![\w.])kgdst\.(\w+)(?=[(.])", text))
    assert [name for name in used if name not in kgdst.__all__] == []


def test_every_export_loads_and_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in kgdst.__all__ if getattr(kgdst, name) and name not in reference] == [
        "__version__"
    ]


RELEASED = """corpora:load_corpus dialog:Ontology evaluation.evaluate:evaluate evaluation.grid:run_grid
evaluation.grid:threshold_scores induction.draft:draft induction.draft:to_ontology induction.pipeline:induce
iteration:iterate iteration:objective knowledge.edge_list:parse_edge_list knowledge.source:Knowledge
propagation:propagate settings:DATA settings:Settings trackers:build_tracker trackers:train_tracker
trackers.base:Belief trackers.model_file:save_model ui.export:pyvis_page ui.picture:dialog_picture""".split()


@pytest.mark.parametrize("path", RELEASED)
def test_an_import_from_the_released_docs_works_or_has_an_upgrade_step(path):
    try:
        pkgutil.resolve_name(f"kgdst.{path}")
    except (ImportError, AttributeError):
        assert f"`kgdst.{path.replace(':', '.')}`" in (ROOT / "CHANGELOG.md").read_text("utf-8")
