import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import corpus_files as made
import pytest

from kgdst.corpora import DOWNLOADS, corpus_folder, download_corpus, load_corpus
from kgdst.errors import InputError, KgdstError


@pytest.fixture
def mirror(monkeypatch):
    """Serves `files` on loopback. It stops halfway through the `cut` file, once `go_on` is set."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(files={}, asked=[], cut=None, halfway=threading.Event(), go_on=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path[1:]
            state.asked.append(name)
            data = made.as_bytes(state.files.get(name, b""))
            self.send_response(200 if name in state.files else 404)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data[: len(data) // 2] if name == state.cut else data)
            if name == state.cut:
                state.halfway.set()
                state.go_on.wait()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        state.go_on.set()
        server.shutdown()


def stand_in(name, files, mirror, monkeypatch):
    """Serve tiny files under upstream's names, and expect their checksums in place of the real ones."""
    mirror.files = dict.fromkeys(DOWNLOADS[name].files, "[]") | files
    sums = {file: DOWNLOADS[name].digest(made.as_bytes(mirror.files[file])) for file in DOWNLOADS[name].files}
    monkeypatch.setitem(DOWNLOADS, name, replace(DOWNLOADS[name], files=sums))
    return mirror


@pytest.fixture
def multiwoz(mirror, monkeypatch):
    return stand_in("multiwoz", made.multiwoz(), mirror, monkeypatch)


def test_get_sgd(cli, mirror, monkeypatch):
    stand_in("sgd", made.sgd() | {"test/schema.json": made.sgd()["dev/schema.json"]}, mirror, monkeypatch)
    assert "CC BY-SA 4.0" in cli("corpus", "get", "sgd", "--base-url", mirror.url).err
    assert Counter(file.partition("/")[0] for file in mirror.asked) == {"train": 128, "dev": 21, "test": 35}
    assert load_corpus("sgd").services["Boats_2"].seen is False


@pytest.mark.parametrize(("name", "files"), [("multiwoz", made.multiwoz()), ("sgd", made.sgd())])
def test_whole_json_that_is_not_upstreams_is_refused(name, files, mirror):
    mirror.files = files
    with pytest.raises(KgdstError, match=r"dev/dialogues_001\.json is not the file that was expected"):
        download_corpus(name, base_url=mirror.url)
    assert not corpus_folder(name).exists()


def test_get_then_load_by_name(cli, multiwoz):
    assert (
        cli("corpus", "get", "multiwoz", "--base-url", multiwoz.url).out == f"{corpus_folder('multiwoz')}\n"
    )
    assert list(load_corpus("multiwoz").splits) == ["train", "dev"]
    steps = []
    download_corpus("multiwoz", report=steps.append, base_url=multiwoz.url)
    assert len(multiwoz.asked) == 22  # the second call fetched nothing
    assert [(step.done, step.total) for step in steps] == [(done, 22) for done in range(23)]


def test_a_killed_download_leaves_no_corpus_and_resumes(multiwoz):
    files = list(DOWNLOADS["multiwoz"].files)
    multiwoz.cut = files[-4]
    script = (
        "from kgdst.corpora import DOWNLOADS, download_corpus;"
        f"DOWNLOADS['multiwoz'].files.update({DOWNLOADS['multiwoz'].files});"
        f"download_corpus('multiwoz', base_url='{multiwoz.url}')"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command) as process:
        reached = multiwoz.halfway.wait(60)
        process.kill()
    assert reached
    with pytest.raises(InputError, match="has not been downloaded"):
        load_corpus("multiwoz")
    multiwoz.cut, multiwoz.asked = None, []
    folder = download_corpus("multiwoz", base_url=multiwoz.url)
    assert multiwoz.asked == files[-4:]
    assert {str(file.relative_to(folder)) for file in folder.rglob("*.*")} == set(multiwoz.files)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("absent", "HTTP 404"), ("cut", "could not be fetched"), ("page", "its checksum is wrong")],
)
def test_a_failed_download_says_why(fault, message, multiwoz):
    multiwoz.go_on.set()
    if fault == "absent":
        del multiwoz.files["schema.json"]
    elif fault == "cut":
        multiwoz.cut = "schema.json"
    else:
        multiwoz.files["schema.json"] = "<html>Sign in to the network</html>"
    with pytest.raises(KgdstError, match=message):
        download_corpus("multiwoz", base_url=multiwoz.url)
    assert not corpus_folder("multiwoz").exists()


def test_checksums_are_checked_and_a_spoilt_file_is_fetched_again(mirror, monkeypatch):
    mirror.files = made.woz()
    with pytest.raises(KgdstError, match="its checksum is wrong"):
        download_corpus("woz", base_url=mirror.url)
    stand_in("woz", made.woz(), mirror, monkeypatch)
    (download_corpus("woz", base_url=mirror.url) / "data/woz/woz_test_en.json").write_text("[]")
    download_corpus("woz", base_url=mirror.url)
    assert list(load_corpus("woz").splits) == ["train", "dev", "test"]


def test_a_report_can_cancel(multiwoz):
    def cancel(progress):
        if progress.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download_corpus("multiwoz", report=cancel, base_url=multiwoz.url)
    assert len(multiwoz.asked) == 3 and not corpus_folder("multiwoz").exists()


def test_an_unknown_name(cli):
    assert (
        cli("corpus", "get", "dstc4").err
        == 'There is no download named "dstc4". Choose one of: woz, multiwoz, sgd.\n'
    )


@pytest.mark.realdata
def test_the_real_woz_files_pass_their_checksums(mirror, shared):
    mirror.files = {f: (shared / "data/woz" / f.split("/")[-1]).read_bytes() for f in DOWNLOADS["woz"].files}
    download_corpus("woz", base_url=mirror.url)
    assert len(load_corpus("woz").split("test")) == 400


@pytest.mark.realdata
def test_real_sgd_and_multiwoz_files_pass_their_checksums(sgd_folder, multiwoz_folder):
    files = [file.relative_to(sgd_folder).as_posix() for file in sgd_folder.glob("*/*.json")]
    assert len(files) == 10 and all(DOWNLOADS["sgd"].is_whole(file, sgd_folder / file) for file in files)
    assert DOWNLOADS["multiwoz"].is_whole("schema.json", multiwoz_folder / "schema.json")
