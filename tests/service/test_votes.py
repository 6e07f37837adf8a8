"""Searches that several respondents answer together."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused
from warmer import State


@pytest.fixture
def search(client, cloud):
    return client.start_search(cloud.name, choices=4, votes=3, seed=3)


def test_a_query_stays_open_until_enough_different_respondents_have_answered(search):
    query, pick = search.query, shown(search)[0]
    search.pick(pick, respondent="r1").pick(pick, respondent="r1").skip(respondent="r2")
    assert (search.query.id, search.query.votes_needed) == (query.id, 1)

    search.pick(pick, respondent="r3")
    assert (search.screens, search.query.votes_needed) == (2, 3)
    with refused("BAD_REQUEST", "needs its respondent"):
        search.skip()


def test_every_vote_is_weighed(client, cloud):
    def best_guess_after(*places):
        search = client.start_search(cloud.name, votes=3, seed=3)
        for voter, item_id in enumerate([shown(search)[place] for place in places]):
            search.pick(item_id, respondent=f"r{voter}")
        return search.guesses[0]

    assert best_guess_after(0, 0, 0).probability != best_guess_after(0, 0, 1).probability
    assert best_guess_after(0, 0, 1).id == best_guess_after(1, 0, 0).id
    assert best_guess_after(0, 0, 1).id != best_guess_after(1, 1, 0).id


def test_found_takes_a_majority(search):
    one, other, *_ = shown(search)
    search.found(one, respondent="r1").found(other, respondent="r2").skip(respondent="r3")
    assert (search.state, search.screens) == (State.OPEN, 2)

    search.found(one, respondent="r1").found(one, respondent="r2")
    assert (search.state, search.result.id) == (State.FOUND, one)


def test_racing_votes_are_all_kept_and_the_extra_ones_are_late(client, replica, search):
    def vote(voter):
        caller = (client, replica)[voter % 2]
        caller.submit_answer(search.id, search.query.id, skip=True, respondent=f"r{voter}")

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(vote, range(10)))

    first, second = client.get_search(search.id).history
    assert [answer.late for answer in first.answers] == [False] * 3 + [True] * 7
    assert (len({answer.respondent for answer in first.answers}), second.answers) == (10, [])


def test_an_update_keeps_the_votes_already_cast(client, search):
    search.pick(shown(search)[0], respondent="r1").update(choices=2)
    search.pick(shown(search)[0], respondent="r1").update(votes=1)

    history = client.get_search(search.id).history
    assert [(len(s.shown), len(s.answers)) for s in history] == [(4, 1), (2, 1), (2, 0)]
