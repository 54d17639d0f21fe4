"""Every way the query service is known to fail."""

import json
import time

import pytest
from conftest import free_port
from mock_wikidata import FAULTS, mock_service, reply

from kgdst.errors import UnresolvedError
from kgdst.linking.linker import Linker
from kgdst.wikidata import knowledge as source
from kgdst.wikidata import service as manners
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import SENSES

HEAVY = [
    "timeout before output",
    "timeout during output",
    "empty 200",
    "gateway timeout",
    "body cut short",
    "timeout as 429",
]


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setattr(manners, "PAGE_TIMEOUT", 1)


def read(text):
    return Linker(Knowledge.from_env()).read(text)


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_is_reported_costs_one_request_and_is_not_cached(service, fault, monkeypatch):
    service.faults = [FAULTS[fault]]
    for text in ("Zembla, glimlet", "trapdoor"):
        reading = read(text)
        assert reading.unresolved == tuple(text.split(", "))
        assert reading.problem.startswith("Wikidata did not answer: ")
    assert len(service.queries) == 1
    assert Knowledge.from_env().cache.statistics()["entries"] == 0

    monkeypatch.setattr(manners, "PAGE_TIMEOUT", 30)
    later(monkeypatch, 600)
    assert read("Zembla, glimlet").unresolved == (("Zembla", "glimlet") if fault == "banned" else ())
    if fault in HEAVY:
        assert service.queries[0] not in service.queries[1:]


def test_a_failure_halfway_leaves_the_word_unresolved(service):
    service.faults = [None, FAULTS["server error"]]
    assert read("Zembla").unresolved == ("Zembla",)
    assert [row["kind"] for row in Knowledge.from_env().cache.statistics()["sources"]] == ["senses"]


def test_retry_after_binds_other_processes_and_the_try_again_button(service, monkeypatch):
    service.faults = [FAULTS["throttled"]]
    read("Zembla")
    Knowledge.from_env().service.wake()
    source._shared.cache_clear()  # as in a new process
    later(monkeypatch, 110)
    assert "asked us to wait" in read("Zembla").problem
    assert len(service.queries) == 1
    later(monkeypatch, 11)
    assert read("Zembla").problem is None


def test_the_command_line_goes_on_without_the_service_and_says_so_once(cli, monkeypatch):
    monkeypatch.setenv("KGDST_ENDPOINT", f"http://127.0.0.1:{free_port()}/")
    monkeypatch.delenv("KGDST_OFFLINE")
    result = cli("track", stdin="Thai food\nfor lunch\n")
    assert json.loads(result.out.splitlines()[1])["frame"] == {
        "CUISINE": ["Thai cuisine"],
        "MEAL_TIME": ["Lunch"],
    }
    assert (result.code, result.err.count("could not be reached")) == (0, 1)
    assert Knowledge.from_env().service.requests == 1
    assert cli("evaluate", "sample", "--tracker", "zero-shot", "--split", "dev").code == 1


@pytest.mark.parametrize("fault", HEAVY)
def test_a_job_halves_a_batch_that_timed_out(service, fault):
    service.faults = [FAULTS[fault]]
    found = Knowledge.from_env(strict=True).look_up(SENSES, ["zembla", "glimlet"]).found
    assert all(found.values())
    assert len(set(service.queries)) == len(service.queries) == 3


def test_a_job_sits_out_a_short_wait_and_stops_at_a_ban(service):
    service.faults = [reply(429, Retry_After=1), None, FAULTS["banned"]]
    knowledge = Knowledge.from_env(strict=True)
    assert knowledge.look_up(SENSES, ["zembla"]).found["zembla"]
    with pytest.raises(UnresolvedError, match=r"banned.*Unresolved: glimlet.*KGDST_OFFLINE=1"):
        knowledge.look_up(SENSES, ["glimlet"])


@pytest.mark.parametrize(
    ("fault", "falls_back"),
    [
        *((name, True) for name in ("unlisted agent", "not found", "bad gateway", "closed without reply")),
        *((name, False) for name in ("throttled", "too many connections", "banned")),
    ],
)
def test_the_other_endpoint_is_tried_only_when_that_is_allowed(service, monkeypatch, fault, falls_back):
    with mock_service() as second:
        monkeypatch.setattr(manners, "WIKIDATA_ENDPOINTS", (service.url, second.url))
        monkeypatch.setattr(manners, "WIKIDATA_SPACING", 0)
        monkeypatch.delenv("KGDST_ENDPOINT")
        service.faults = [FAULTS[fault]]
        assert (read("Zembla").problem is None) == falls_back
        assert (len(service.queries), len(second.queries)) == (1, 3 * falls_back)
