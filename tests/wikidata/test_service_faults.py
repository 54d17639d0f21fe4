"""Every way the query service is known to fail."""

import json
import ssl
import subprocess
import time

import certifi
import pytest
from conftest import free_port
from mock_wikidata import FAULTS, PREFIXES, RESULTS, mock_service, reply
from pyoxigraph import RdfFormat

import kgdst
from kgdst.errors import UnresolvedError, UnresolvedWarning
from kgdst.linking.linker import Linker
from kgdst.settings import save_contact
from kgdst.wikidata import knowledge as source
from kgdst.wikidata import service as manners
from kgdst.wikidata import transport
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import SENSES

HEAVY = [
    "timeout before output",
    "timeout during output",
    "empty 200",
    "gateway timeout",
    "body cut short",
    "timeout as 429",
    "out of memory",
    "too large",
    "headers too large",
]


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setattr(manners, "PAGE_TIMEOUT", 1)


def read(text):
    return Linker(Knowledge.from_env()).read(text)


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault not in HEAVY])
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


@pytest.mark.parametrize("fault", HEAVY)
def test_a_turn_that_was_too_heavy_is_asked_in_halves_but_not_for_ever(service, fault):
    service.faults = [FAULTS[fault]]
    assert read("Zembla, glimlet").unresolved == ()
    assert len(set(service.queries)) == len(service.queries)

    service.queries, service.faults = [], [FAULTS[fault]] * 9
    for _ in range(2):
        assert len(read("ant, bee, cow, doe, elk, fox, gnu, hen, imp").unresolved) == 9
    assert len(set(service.queries)) == len(service.queries) == 3


def test_one_slow_answer_costs_seconds_and_gets_longer_next_time(service, monkeypatch):
    def slow(handler):
        time.sleep(1.3)
        reply(200, service.answer(service.queries[-1]), RESULTS)(handler)

    service.faults = [slow, slow]
    assert read("Zembla").unresolved == ("Zembla",)
    later(monkeypatch, 6)
    assert read("Zembla").unresolved == ()


def test_rests_grow_while_the_service_stays_down(service, monkeypatch):
    service.faults = [FAULTS["bad gateway"]] * 99
    for _ in range(120):
        read("Zembla")
        later(monkeypatch, 5)
    assert len(service.queries) == 7  # at 0, 5, 15, 35, 75, 155 and 315 seconds


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirected_post_keeps_its_query(service, status):
    with mock_service() as moved:
        service.faults = [reply(status, Location=moved.url)]
        assert read("Zembla").problem is None
        assert moved.queries == service.queries[:1]


def test_a_redirect_to_another_host_is_named_and_not_followed(service):
    with mock_service() as stranger:
        service.faults = [reply(307, Location=stranger.url.replace("127.0.0.1", "localhost"))]
        assert "it redirects to http://localhost. If you trust" in read("Zembla").problem
        assert stranger.queries == []


@pytest.mark.parametrize("fault", ["unlisted agent", "generic agent"])
def test_a_refused_agent_is_told_about_the_contact_which_can_be_saved(service, home, fault):
    service.faults = [FAULTS[fault]]
    assert "Set KGDST_CONTACT" in read("Zembla").problem
    assert "@" not in service.agents[0] and "http" not in service.agents[0]
    save_contact(home, "ops@example.org")
    assert read("Zembla").problem is None
    assert "(ops@example.org)" in service.agents[1]


def test_replies_are_compressed(service):
    asked = []
    service.faults = [lambda handler: asked.append(handler.headers["Accept-Encoding"])]
    read("Zembla")
    assert asked == ["gzip"]


def test_a_python_with_no_certificates_trusts_certifi(service, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with mock_service() as secure:
        secure.socket = tls.wrap_socket(secure.socket, server_side=True)
        monkeypatch.setenv("KGDST_ENDPOINT", secure.url.replace("http:", "https:"))
        assert "certificate is not trusted" in read("Zembla").problem
        monkeypatch.setattr(certifi, "where", lambda: certificate)
        monkeypatch.setattr(transport, "_certificates", transport._certificates.__wrapped__)
        Knowledge.from_env().service.wake()
        assert read("Zembla").problem is None


def test_a_service_that_has_lost_its_data_does_not_poison_the_cache(service, monkeypatch):
    facts = list(service.store)
    service.store.clear()
    assert read("Zembla").unresolved == ("Zembla",)
    assert Knowledge.from_env().cache.statistics()["entries"] == 0
    service.store.extend(facts)
    later(monkeypatch, 6)
    assert read("Zembla").mentions[0].items == ("Q9000001",)


def test_a_miss_expires_and_a_hit_does_not(service, monkeypatch):
    assert [mention.items for mention in read("Zembla, quimble").mentions] == [("Q9000001",), ()]
    service.store.load(f'{PREFIXES} wd:Q9000020 rdfs:label "quimble"@en ; wb:sitelinks 1 .', RdfFormat.TURTLE)
    service.queries.clear()
    later(monkeypatch, 6 * 86_400)
    assert read("Zembla, quimble").mentions[1].items == ()
    later(monkeypatch, 2 * 86_400)
    assert Linker(Knowledge.from_env().cached_only()).read("Zembla, quimble").unresolved == ("quimble",)
    assert read("Zembla, quimble").mentions[1].items == ("Q9000020",)
    assert "embla" not in "".join(service.queries)


@pytest.mark.parametrize("answered", [1, 2])
def test_a_failure_halfway_leaves_the_word_unresolved(service, answered):
    service.faults = [None] * answered + [FAULTS["server error"]]
    reading = read("Zembla")
    assert (reading.unresolved, reading.problem) == (
        ("Zembla",),
        "Wikidata did not answer: the service answered 500.",
    )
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
        *((name, True) for name in ("silence", "gone", "overloaded", "redirect to another host", "portal")),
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
        assert (len(service.queries), len(second.queries)) == (1, 5 * falls_back)


def test_the_library_warns_of_missing_knowledge_and_records_it(service, monkeypatch):
    service.faults = [FAULTS["bad gateway"]]
    with pytest.warns(UnresolvedWarning, match=r"no service at that address.*: glimlet"):
        states = kgdst.track(["Hello", "A glimlet, please"])
    assert [state.unresolved for state in states] == [(), ("glimlet",)]
    with pytest.warns(UnresolvedWarning, match="glimlet"):
        kgdst.propagate("A glimlet, please")
    with pytest.raises(UnresolvedError):
        kgdst.evaluate("sample", "zero-shot", "dev")
    monkeypatch.setenv("KGDST_OFFLINE", "1")
    with pytest.warns(UnresolvedWarning, match="KGDST_OFFLINE"):
        assert "laksa" in kgdst.evaluate("sample", "zero-shot", "dev").unresolved
