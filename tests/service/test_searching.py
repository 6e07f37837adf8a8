"""Starting, reading and ending searches."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused
from tests.support.waiting import eventually
from warmer import Policy, State
from warmer.people import SLOPPY, Person


@pytest.mark.parametrize("choices", [2, 3, 8, 16])
def test_a_search_finds_its_target(client, cloud, choices):
    search = client.start_search(cloud.name, choices=choices, seed=1)
    assert (search.state, search.screens, search.result) == (State.OPEN, 1, None)
    assert len(set(shown(search))) == choices

    cloud.person().play(search, "item-7")

    assert (search.state, search.done, search.result.id) == (State.FOUND, True, "item-7")
    assert search.result.metadata == {"price": 7, "colour": "green"}
    assert search.screens <= 15
    assert not search.query


@pytest.mark.parametrize("habits", [SLOPPY, Person(lapse=1), Person(overlook=0.7), Person(picks=3)])
def test_wrong_answers_cost_screens_but_never_the_target(client, cloud, habits):
    person = cloud.person(habits)
    for seed, target in enumerate(cloud.ids[:4]):
        search = person.play(client.start_search(cloud.name, choices=4, seed=seed), target)
        assert (search.state, search.result.id) == (State.FOUND, target)


def test_guesses_sharpen_with_the_answers(client, cloud):
    search = client.start_search(cloud.name, choices=8, seed=1)
    first = search.guesses[0].probability
    cloud.person().respond(search, min(set(cloud.ids) - set(shown(search))))

    probabilities = [guess.probability for guess in search.guesses]
    assert probabilities == sorted(probabilities, reverse=True)
    assert first == pytest.approx(1 / 300, rel=0.1)
    assert 2 * first < probabilities[0] <= sum(probabilities) <= 1


def test_next_query_changes_nothing(client, cloud):
    search = client.start_search(cloud.name)
    assert client.next_query(search.id).message == search.message
    assert client.next_query(search.id).message == search.message


def test_replicas_give_the_same_screens_whether_warm_or_cold(client, replica, cloud):
    def screens(clients):
        search, seen = clients[0].start_search(cloud.name, seed=5), []
        for step in range(20):
            seen.append((shown(search), search.guesses))
            caller, pick = clients[step % len(clients)], shown(search)[step % 2]
            search = caller.submit_answer(search.id, search.query.id, closest=pick)
        return seen

    alone = screens([client])
    assert screens([client, client, replica]) == alone
    assert screens([replica]) == alone


def test_a_request_id_gives_one_search_however_often_it_is_sent(client, replica, cloud):
    request_id = uuid.uuid4()

    def start(caller):
        return caller.start_search(cloud.name, request_id=request_id, labels={"a": "1", "b": "2"})

    with ThreadPoolExecutor(6) as pool:
        searches = list(pool.map(start, [client, replica] * 3))

    assert len({(search.id, search.query.id) for search in searches}) == 1
    assert len(client.list_searches(cloud.name)) == 1
    with refused("REQUEST_ID_REUSED"):
        client.start_search(cloud.name, request_id=request_id, choices=3)


@pytest.mark.parametrize(
    ("settings", "reason", "saying"),
    [
        ({"choices": 1}, "BAD_REQUEST", "choices must be from 2 to 16, not 1"),
        ({"choices": 0}, "BAD_REQUEST", "choices must be from 2 to 16, not 0"),
        ({"choices": 17}, "BAD_REQUEST", "not 17"),
        ({"choices": "many"}, "BAD_REQUEST", "bad argument"),
        ({"votes": 0}, "BAD_REQUEST", "votes"),
        ({"max_screens": 0}, "BAD_REQUEST", "max_screens"),
        ({"ttl": -1}, "BAD_REQUEST", "ttl"),
        ({"goal": "farthest"}, "BAD_REQUEST", "find, nearest"),
        ({"policy": "best"}, "BAD_REQUEST", 'no policy "best"; use auto'),
        ({"policy": Policy("auto", speed=3)}, "BAD_REQUEST", 'no setting "speed"'),
        ({"request_id": "order-17"}, "BAD_REQUEST", "must be a random UUID"),
        ({"metadata": [1]}, "BAD_REQUEST", "JSON object"),
        ({"exclude": ["nothing"]}, "ITEM_NOT_FOUND", 'no item "nothing"'),
    ],
)
def test_bad_settings_start_nothing(client, cloud, settings, reason, saying):
    with refused(reason, saying):
        client.start_search(cloud.name, **settings)
    assert client.list_searches(cloud.name) == []


def test_unknown_names_are_not_found(client):
    with refused("CATALOG_NOT_FOUND", 'no catalog "hats"'):
        client.start_search("hats")
    for search_id in ("", "nonsense", "0" * 32):
        with refused("SEARCH_NOT_FOUND"):
            client.get_search(search_id)


def test_a_search_out_of_screens_gives_its_best_guess(client, cloud):
    search = client.start_search(cloud.name, max_screens=2)
    search.pick(shown(search)[0]).pick(shown(search)[0])
    assert (search.state, search.screens) == (State.OUT_OF_SCREENS, 2)
    assert search.result == search.guesses[0]


def test_giving_up_can_name_the_target_then_or_later(client, cloud):
    search = client.start_search(cloud.name)
    query = search.query
    assert (search.end().state, search.result) == (State.GIVEN_UP, None)
    assert search.end("item-3").result.id == "item-3"
    assert search.end("item-3").end().state == State.GIVEN_UP

    with refused("SEARCH_ENDED", 'target "item-3"'):
        search.end("item-4")
    with refused("SEARCH_ENDED", "given up"):
        client.submit_answer(search.id, query.id, closest=query.items[0].id)


def test_an_idle_search_expires_and_leaves_its_record(client, cloud):
    search = client.start_search(cloud.name, ttl=0.2)
    eventually(lambda: client.next_query(search.id).state == State.EXPIRED)

    with refused("SEARCH_EXPIRED", "after 0.2 s"):
        search.skip()
    assert [listed.id for listed in client.list_searches(cloud.name, state="expired")] == [
        search.id
    ]
    search.end("item-3")
    assert (search.state, search.result.id) == (State.EXPIRED, "item-3")


def test_the_record_holds_every_screen_and_answer(client, replica, cloud):
    search = client.start_search(cloud.name, choices=3, metadata={"photo": 2**63}, respondent="r1")
    first = shown(search)
    search.pick(first[2], first[0], time_taken=1.5).skip(respondent="r2").found("item-9")

    record = replica.get_search(search.id)
    ranked, skipped, found = (screen.answers[0] for screen in record.history)
    assert (record.history[0].shown, record.metadata) == (first, {"photo": 2**63})
    assert (ranked.closest, ranked.respondent) == ([first[2], first[0]], "r1")
    assert ranked.time_taken.total_seconds() == 1.5
    assert (skipped.skip, skipped.respondent, found.found) == (True, "r2", "item-9")


def test_an_update_keeps_the_answers_and_withdraws_the_open_query(client, cloud):
    search = client.start_search(cloud.name)
    withdrawn = search.pick(shown(search)[0]).query
    query = search.update(choices=5).query

    assert (len(query.items), search.screens) == (5, 2)
    assert search.update(choices=5).query == query
    with refused("QUERY_NOT_FOUND", "withdrawn"):
        client.submit_answer(search.id, withdrawn.id, skip=True)


def test_a_deleted_search_is_gone(client, cloud):
    search = client.start_search(cloud.name)
    client.delete_search(search.id)
    assert client.list_searches(cloud.name) == []
    with refused("SEARCH_NOT_FOUND"):
        search.skip()
    with refused("SEARCH_NOT_FOUND"):
        client.delete_search(search.id)


def test_a_search_for_an_outside_target_ends_by_itself(client, cloud):
    target = cloud.vectors[7] + 0.1
    distances = dict(zip(cloud.ids, np.linalg.norm(cloud.vectors - target, axis=1), strict=True))
    search = client.start_search(cloud.name, goal="nearest", choices=8, seed=0)
    while not search.done:
        search.pick(min(shown(search), key=distances.get))
    assert (search.state, search.result.id) == ("confident", min(distances, key=distances.get))
    assert search.result.probability >= 0.85
