"""Metrics and logs."""

import logging

import psutil
import pytest

from tests.api import servers
from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused
from tests.support.waiting import eventually
from warmer_server.cli.server.logs import TextFormatter


def test_metrics_tell_how_searches_went(guarded, searcher, cloud):
    def metric(name, **labels):
        return guarded.metric(f"warmer_{name}", catalog=cloud.name, **labels)

    found = [cloud.person().play(searcher.start_search(cloud.name), i) for i in cloud.ids[:3]]
    last = found[-1]
    searcher.submit_answer(last.id, last.message.last_answered_query_id, found=last.result.id)
    searcher.start_search(cloud.name).end()
    searcher.start_search(cloud.name)
    assert metric("searches_started_total") == 5
    assert metric("search_screens_count", state="found") == 3
    assert metric("search_screens_sum", state="found") == sum(s.screens for s in found)
    assert metric("search_screens_count", state="given_up") == 1
    last.undo()
    assert metric("searches_reopened_total", state="found") == 1


def test_metrics_give_the_model_version(guarded, admin, name):
    cloud = make_cloud(name, size=20, dimensions=2)
    admin.create_catalog(name, ids=cloud.ids)
    near = [(a, a + 1, b) for a in range(19) for b in range(20) if abs(a - b) > 3]
    admin.add_comparisons(name, [tuple(cloud.ids[row] for row in rows) for rows in near])
    admin.learn(name)
    version = eventually(lambda: admin.start_search(name).message.model_version)
    assert guarded.metric("warmer_model_version", catalog=name) == version


def test_metrics_add_up_all_workers_and_outlive_one(guarded, cloud):
    def counts():
        return [
            guarded.metric("warmer_calls_total", method="GetCatalog", code="OK"),
            guarded.metric("warmer_call_seconds_count", method="GetCatalog"),
        ]

    before, seen, calls = counts(), len(guarded.events()), 0
    while len({event["process"] for event in guarded.events()[seen:] if "method" in event}) < 2:
        with guarded.client(api_key=servers.ADMIN_KEY) as client:
            client.get_catalog(cloud.name)
        calls += 1
    doomed = servers.workers_of(guarded.server)[0]
    doomed.kill()
    doomed.wait()
    eventually(lambda: len(servers.workers_of(guarded.server)) == 2, ignoring=psutil.Error)
    assert counts() == [count + calls for count in before]


def test_the_log_says_who_changed_what_and_who_was_refused(guarded, admin, searcher, cloud):
    with refused("NOT_ALLOWED"):
        searcher.delete_catalog(cloud.name)
    admin.delete_catalog(cloud.name)
    refusal, deletion = guarded.events(method="DeleteCatalog", level="INFO")[-2:]
    assert (refusal["key"], refusal["reason"]) == ("WARMER_SEARCH_KEYS[1]", "NOT_ALLOWED")
    assert (deletion["key"], deletion["catalog"]) == ("WARMER_ADMIN_KEYS[1]", cloud.name)


def test_even_the_fullest_log_holds_no_key_and_no_search_id(guarded, searcher, cloud):
    search = searcher.start_search(cloud.name)
    search.pick(shown(search)[0])
    with guarded.client(api_key=f"{servers.ADMIN_KEY}x") as stranger, refused("BAD_KEY") as caught:
        stranger.get_search(search.id)
    assert guarded.events(method="SubmitAnswer", level="DEBUG")
    for secret in ("0123456789", search.id):
        assert secret not in guarded.log.read_text() + str(caught.value)


HOSTILE = 'x\n{"level": "ERROR"}\r\x1b[2J\u202e%s'


def test_a_name_stays_one_value_of_the_json_log(guarded, searcher):
    with refused("CATALOG_NOT_FOUND"):
        searcher.start_search(HOSTILE)
    assert guarded.events(catalog=HOSTILE)
    assert guarded.log.read_text().replace("\n", "").isprintable()


def test_a_name_makes_no_line_of_the_text_log():
    with pytest.raises(KeyError) as caught:
        raise KeyError from ValueError(HOSTILE)
    failure = (caught.type, caught.value, caught.tb)
    fields = {"msg": "%s", "args": (HOSTILE,), "catalog": HOSTILE, "exc_info": failure}
    first, *rest = TextFormatter().format(logging.makeLogRecord(fields)).split("\n")
    assert "catalog=" in first
    assert rest
    assert all(line.startswith("    ") for line in rest)
    assert all(line.isprintable() for line in (first, *rest))
