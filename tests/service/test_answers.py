"""An answer counts once, and is never applied to other items."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused
from warmer import State, WarmerError


@pytest.fixture
def search(client, cloud):
    return client.start_search(cloud.name, choices=4, seed=3)


def test_the_same_answer_again_counts_once(client, replica, search):
    query, pick = search.query.id, shown(search)[0]
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(
                lambda c: c.submit_answer(search.id, query, closest=pick), [client, replica] * 4
            )
        )

    assert len({(reply.screens, reply.query.id) for reply in replies}) == 1
    assert [len(screen.answers) for screen in client.get_search(search.id).history] == [1, 0]


def test_of_two_different_answers_one_wins_and_the_other_is_told(client, replica, search):
    def answer(caller, pick):
        try:
            return caller.submit_answer(search.id, search.query.id, closest=pick) and pick
        except WarmerError as error:
            return error.reason

    with ThreadPoolExecutor(2) as pool:
        outcomes = set(pool.map(answer, [client, replica], shown(search)))

    [kept] = client.get_search(search.id).history[0].answers
    assert outcomes == {kept.closest[0], "ANSWER_CONFLICT"}


def test_a_repeated_found_succeeds(client, search):
    for _ in range(2):
        assert client.submit_answer(search.id, search.query.id, found="item-5").state == State.FOUND


def test_bad_answers_change_nothing(client, cloud, search):
    here, elsewhere = shown(search)[0], min(set(cloud.ids) - set(shown(search)))
    for answer, reason, saying in [
        ({"closest": elsewhere}, "NOT_ON_SCREEN", f'"{elsewhere}" is not on the screen'),
        ({"closest": [here, "nothing"]}, "NOT_ON_SCREEN", "nothing"),
        ({"closest": [here, here]}, "BAD_REQUEST", "twice"),
        ({"found": "nothing"}, "ITEM_NOT_FOUND", "nothing"),
        ({}, "BAD_REQUEST", "exactly one"),
        ({"closest": here, "skip": True}, "BAD_REQUEST", "exactly one"),
        ({"closest": here, "time_taken": -1}, "BAD_REQUEST", "time_taken"),
    ]:
        with refused(reason, saying):
            client.submit_answer(search.id, search.query.id, **answer)
    with refused("QUERY_NOT_FOUND"):
        client.submit_answer(search.id, "1", closest=here)
    assert client.next_query(search.id).message == search.message


def test_a_skip_brings_other_items(search):
    before = shown(search)
    assert not set(before) & set(shown(search.skip()))


def test_an_undo_reopens_the_same_items_under_a_new_id(client, search):
    search.skip()
    before, guesses = search.query, search.guesses
    after = shown(search.pick(before.items[0].id))
    search.undo()

    assert (search.query.items, search.guesses, search.screens) == (before.items, guesses, 2)
    assert search.query.id != before.id
    with refused("QUERY_NOT_FOUND"):
        client.submit_answer(search.id, before.id, closest=before.items[0].id)
    assert shown(search.pick(before.items[0].id)) == after


def test_a_repeated_undo_takes_back_nothing_more(client, search):
    second = search.skip().query.id
    search.skip().undo().skip()
    assert client.undo_answer(search.id, second).message == search.message


def test_only_the_last_answer_can_be_undone(client, search):
    first = search.query.id
    with refused("NOT_LAST_ANSWER", "has no answer"):
        client.undo_answer(search.id, first)
    search.skip().skip()
    with refused("NOT_LAST_ANSWER", "not the last"):
        client.undo_answer(search.id, first)
    assert search.undo().undo().screens == 1


def test_a_mistaken_found_can_be_undone(cloud, search):
    before = shown(search)
    search.found(before[0]).undo()
    assert (search.state, search.result, shown(search)) == (State.OPEN, None, before)
    assert cloud.person().play(search, "item-7").result.id == "item-7"


def test_an_undo_does_not_bring_back_a_deleted_item(client, cloud, search):
    gone = shown(search)[0]
    client.delete_items(cloud.name, [gone])
    assert gone not in shown(search.pick(gone).undo())
