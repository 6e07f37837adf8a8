"""What a catalog's log holds: each answer once, until it is taken back."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import timedelta
from uuid import uuid4

import numpy as np
import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused, refused_on_the_wire
from tests.support.waiting import eventually
from warmer import Comparison
from warmer.v1 import learning_pb2 as pb
from warmer.v1.learning_pb2_grpc import LearningServiceStub


@pytest.fixture
def logged(client, world):
    """The searches and the picks that a fit now finds."""

    def count():
        report = client.learn(world.name)
        return report.searches, report.picks

    return count


def answered_twice(client, world, **options):
    """An open search with two picks, and an item that it has not shown."""
    search, seen = client.start_search(world.name, choices=4, **options), set()
    for _ in range(2):
        seen.update(shown(search))
        search.pick(shown(search)[0])
    return search, min(set(world.ids) - seen - set(shown(search)))


def test_a_search_teaches_once_its_target_is_known(client, world, logged):
    found, target = answered_twice(client, world)
    named, other_target = answered_twice(client, world)
    answered_twice(client, world)[0].end()
    assert logged() == (0, 0)

    found.found(target)
    named.end().end(target=other_target)
    assert logged() == (2, 4)

    test_traffic, target = answered_twice(client, world, learn=False)
    test_traffic.found(target)
    assert logged() == (2, 4)


def test_an_undo_or_a_deletion_takes_a_search_out(client, world, logged):
    search, target = answered_twice(client, world)
    search.found(target)
    assert logged() == (1, 2)

    search.undo()
    assert logged() == (0, 0)
    search.undo().found(target)
    assert logged() == (1, 1)
    client.delete_search(search.id)
    assert logged() == (0, 0)


def test_late_votes_and_rankings_are_learned_from(client, world, logged):
    search = client.start_search(world.name, choices=4, votes=2)
    query, items = search.query.id, shown(search)
    search.pick(items[0], respondent="w1").pick(*items, respondent="w2")
    search.end(target=min(set(world.ids) - set(items)))
    assert logged() == (1, 1 + 3)

    client.submit_answer(search.id, query, closest=items[1], respondent="w3")
    assert logged() == (1, 1 + 3 + 1)


def test_a_request_id_that_moves_to_another_catalog_leaves_nothing_behind(client, world, logged):
    other, request_id = replace(world, name=f"{world.name}-other"), uuid4()
    other.upload(client)
    search = world.search(client, 5, request_id=request_id)
    assert logged()[0] == 1

    client.delete_search(search.id)
    other.search(client, 5, request_id=request_id)

    assert (logged()[0], client.learn(other.name).searches) == (0, 1)


def test_retention_takes_searches_and_comparisons_out(client, world, logged):
    search, target = answered_twice(client, world)
    search.found(target)
    client.add_comparisons(world.name, world.comparisons(5))
    assert logged() == (1, 7)

    client.update_catalog(world.name, retention=0.001)

    assert logged() == (0, 0)


def test_a_full_log_drops_its_oldest(start_store, start_server, world):
    server = start_server(f"--redis-url={start_store()}", "--limit=log_picks=25")
    with server.client() as client:
        world.upload(client)
        for seed, who in enumerate(["first", "second", "third"]):
            client.add_comparisons(world.name, world.comparisons(10, seed, [who]))
        with refused("OVER_LIMIT", "log_picks"):
            client.add_comparisons(world.name, world.comparisons(26))

        assert client.learn(world.name).picks == 20
        assert {each.id for each in client.list_respondents(world.name)} == {"second", "third"}


def test_a_batch_counts_once_however_it_is_sent(client, replica, world, logged):
    batch = world.comparisons(20)
    with ThreadPoolExecutor(6) as pool:
        added = pool.map(lambda c: c.add_comparisons(world.name, batch), [client, replica] * 3)

    assert sorted(added) == [0, 0, 0, 0, 0, 20]
    assert client.add_comparisons(world.name, map(asdict, batch)) == 0
    assert client.add_comparisons(world.name, []) == 0
    assert logged() == (0, 20)


def test_a_request_id_tells_equal_batches_apart(client, world):
    batch, request_id = [("item-0", "item-1", "item-2")], uuid4()
    ids = [request_id, request_id, uuid4()]

    assert [client.add_comparisons(world.name, batch, request_id=i) for i in ids] == [1, 0, 1]
    with refused("REQUEST_ID_REUSED"):
        client.add_comparisons(world.name, batch * 2, request_id=request_id)


def test_an_array_of_triplets_teaches_a_catalog_of_ids(client, world):
    world.ids = [str(row) for row in range(len(world.ids))]
    world.upload(client, vectors=None, replace=True)
    triplets = np.random.default_rng(0).random((3000, 60)).argsort()[:, :3]
    gaps = np.linalg.norm(
        world.perceived[triplets[:, 1:]] - world.perceived[triplets[:, :1]], axis=2
    )
    triplets[:, 1:] = np.take_along_axis(triplets[:, 1:], gaps.argsort(), axis=1)

    assert client.add_comparisons(world.name, triplets) == 3000

    assert client.learn(world.name).accuracy_after > 0.8


GOOD = Comparison("item-0", ["item-1", "item-2"], "item-1")


@pytest.mark.parametrize(
    ("bad", "saying"),
    [
        (replace(GOOD, anchor="nobody"), '"nobody".*no such item'),
        (replace(GOOD, shown=["item-1", "nobody"]), '"nobody".*no such item'),
        (replace(GOOD, shown=["item-1", "item-1"]), '"item-1".*twice'),
        (replace(GOOD, shown=["item-1", "item-0"]), '"item-0".*twice'),
        (replace(GOOD, shown=["item-1"]), "2 to 16 items, and this has 1"),
        (replace(GOOD, shown=[f"item-{n}" for n in range(1, 18)]), "this has 17"),
        (replace(GOOD, closest=[]), "no closest item"),
        (replace(GOOD, closest="item-3"), '"item-3".*not among the items shown'),
        (replace(GOOD, closest="item-0"), '"item-0".*not among the items shown'),
        (replace(GOOD, closest=["item-1", "item-1"]), '"item-1".*picked twice'),
        (replace(GOOD, time_taken=-1), "time_taken"),
        (("item-0", "item-1"), "3 ids, and this is 2"),
        (("item-0", "item-1", 2.5), "text or an integer"),
        ({"anchor": "item-0", "shown": []}, "closest"),
    ],
)
def test_a_bad_comparison_is_named_and_none_of_its_batch_is_kept(
    client, backend, world, bad, saying
):
    with refused("BAD_ITEMS", f"row 2500 .*{saying}") as caught:
        client.add_comparisons(world.name, [GOOD] * 2500 + [bad, GOOD])

    assert caught.value.row == 2500
    assert backend.learning(backend.catalogs.head(world.name)).tally().size == 0
    eventually(lambda: not any(backend.database.redis.scan_iter(f"*{world.name}*lesson*", 10_000)))


def test_a_batch_that_breaks_off_is_refused(channel, world, logged):
    comparison = pb.Comparison(anchor="item-0", shown=["item-1", "item-2"], closest=["item-1"])
    first = pb.AddComparisonsRequest(catalog=world.name, comparisons=[comparison], total=2)

    with refused_on_the_wire("UPLOAD_INCOMPLETE", "1 comparisons, not 2"):
        LearningServiceStub(channel).AddComparisons(iter([first]))

    assert logged() == (0, 0)


def test_an_answer_counts_though_its_item_was_deleted_since_it_was_asked(client, world, logged):
    [question] = client.get_questions(world.name, 1)
    client.delete_items(world.name, [question.anchor.id, question.items[0].id])

    answer = question.answer(question.items[0].id, respondent=7, time_taken=1.5)
    assert client.add_comparisons(world.name, [answer]) == 1

    assert logged() == (0, 1)
    [respondent] = client.list_respondents(world.name)
    assert (respondent.id, respondent.median_time_taken) == ("7", timedelta(seconds=1.5))


def test_questions_are_repeatable_and_show_only_what_searches_would(client, world):
    metadata = [{"label": item_id, "cost": 1, "notes": "x" * 20_000} for item_id in world.ids]
    world.upload(client, metadata=metadata, private_fields=["cost"], replace=True)
    client.delete_items(world.name, world.ids[10:])

    questions = client.get_questions(world.name, 30, choices=16, seed=1)

    assert questions == client.get_questions(world.name, 30, choices=16, seed=1)
    assert len(questions) == 30
    for question in questions:
        assert sorted(i.id for i in [question.anchor, *question.items]) == world.ids[:10]
        assert question.anchor.metadata.keys() == {"label", "notes"}
    for count, choices in (0, 8), (1, 1), (1, 17):
        with refused("BAD_REQUEST", "must be from"):
            client.get_questions(world.name, count, choices=choices)
    client.delete_items(world.name, world.ids[2:])
    with refused("CATALOG_EMPTY", "needs 3 items"):
        client.get_questions(world.name)
