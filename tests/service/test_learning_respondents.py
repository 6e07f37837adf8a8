"""Who can be relied on, and erasing a respondent."""

from dataclasses import replace

import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused
from warmer import State
from warmer.people import Person
from warmer.v1 import learning_pb2 as pb
from warmer.v1.learning_pb2_grpc import LearningServiceStub
from warmer_server.engine.policies import POLICIES

HONEST = [f"honest-{number}" for number in range(6)]


@pytest.fixture
def crowd(client, world):
    """Six honest respondents, a random clicker and an always-the-first clicker, after a fit."""
    answers = world.comparisons(900, respondents=HONEST)
    answers += world.comparisons(150, 1, ["random"], Person(lapse=1))
    answers += [replace(c, closest=c.shown[0]) for c in world.comparisons(150, 2, ["first"])]
    client.add_comparisons(world.name, answers)
    client.learn(world.name)
    return world


def test_clickers_are_found_out_and_listed_first(client, channel, crowd):
    listed = client.list_respondents(crowd.name)

    assert {each.id for each in listed[:2]} == {"random", "first"}
    assert listed[1].reliability < 0.1 < 0.8 < listed[2].reliability
    assert [each.picks for each in listed] == [150] * 8
    assert crowd.agreement(client.export_catalog(crowd.name, learned=True)) > 0.85

    request, paged = pb.ListRespondentsRequest(catalog=crowd.name, page_size=3), []
    for _ in range(3):
        page = LearningServiceStub(channel).ListRespondents(request)
        paged += [each.id for each in page.respondents]
        request.page_token = page.next_page_token
    assert (paged, request.page_token) == ([each.id for each in listed], "")


def test_clickers_cannot_outvote_an_honest_respondent(replica, crowd):
    def best_guess(**places):
        search = replica.start_search(crowd.name, votes=len(places), seed=3)
        for (respondent, place), items in zip(places.items(), [shown(search)] * 3, strict=False):
            search.pick(items[place], respondent=respondent)
        return search.guesses[0].id

    assert best_guess(random=1, first=1, w1=0) == best_guess(w1=0)
    assert best_guess(w2=1, w3=1, w1=0) != best_guess(w1=0)

    search = replica.start_search(crowd.name, votes=3)
    wrong, right = shown(search)
    search.found(wrong, respondent="random").found(wrong, respondent="first")
    assert search.state == State.OPEN
    assert search.found(right, respondent="w1").result.id == right


def test_a_clicker_who_searches_alone_is_taken_at_their_word(client, crowd):
    as_stranger = crowd.search(client, 9, respondent="stranger")
    assert crowd.search(client, 9, respondent="random").screens == as_stranger.screens


def traces_of(backend, name, respondent):
    """The keys of the catalog and its searches whose content holds the respondent's id."""
    redis = backend.database.redis

    def content(key):
        match redis.type(key):
            case b"string":
                return redis.get(key) or b""
            case b"hash":
                return b"".join(redis.hvals(key))
        return b""

    patterns = (f"*{name}*", "warmer:{searches:*:search:*")
    keys = (key for pattern in patterns for key in redis.scan_iter(pattern, count=10_000))
    return [key for key in keys if respondent.encode() in content(key)]


def test_an_erasure_reaches_searches_log_and_models(client, backend, crowd):
    name, gone = crowd.name, f"gone-from-{crowd.name}"
    batch = crowd.comparisons(40, 3, [gone, "stays"])
    client.add_comparisons(name, batch)
    own = crowd.search(client, 1, respondent=gone)
    shared = client.start_search(name, votes=2)
    shared.pick(shown(shared)[0], respondent=gone).pick(shown(shared)[0], respondent="stays")
    shared.pick(shown(shared)[0], respondent=gone)
    client.learn(name)
    last_version = client.list_models(name)[0].version
    assert traces_of(backend, name, gone)

    report = client.delete_respondent(name, gone)

    assert traces_of(backend, name, gone) == []
    assert (report.changed, report.searches, report.picks) == (True, 0, 1200 + 20)
    assert [model.version for model in client.list_models(name)] == [last_version + 1]
    with refused("MODEL_NOT_FOUND", "erasure"):
        client.restore_model(name, last_version)
    with refused("SEARCH_NOT_FOUND"):
        client.get_search(own.id)
    shared = client.get_search(shared.id)
    assert [[a.respondent for a in s.answers] for s in shared.history] == [["stays"], []]
    assert shared.query.votes_needed == 2
    assert {each.id: each.picks for each in client.list_respondents(name)}["stays"] == 20
    assert client.add_comparisons(name, batch) == 0


def test_erasing_the_only_teacher_leaves_the_catalog_as_given(client, world):
    client.add_comparisons(world.name, world.comparisons(600, respondents=["only"]))
    assert client.learn(world.name).model.version == 1

    assert client.delete_respondent(world.name, "only").model.version == 0

    assert client.start_search(world.name).model_version == 0
    assert client.list_models(world.name) == client.list_respondents(world.name) == []


def test_erasing_a_stranger_or_erasing_twice_costs_no_model(client, crowd):
    assert not client.delete_respondent(crowd.name, "stranger").changed
    assert client.delete_respondent(crowd.name, "random").model.version == 2
    assert client.delete_respondent(crowd.name, "random").model.version == 2
    with refused("BAD_REQUEST", "respondent"):
        client.delete_respondent(crowd.name, "")


def test_an_erasure_drops_a_model_that_saw_answers_deleted_since(client, world):
    search = world.search(client, 1, respondent="gone")
    client.add_comparisons(world.name, world.comparisons(600))
    client.learn(world.name)
    client.delete_search(search.id)
    client.learn(world.name)

    client.delete_respondent(world.name, "gone")

    with refused("MODEL_NOT_FOUND"):
        client.restore_model(world.name, 1)


def test_an_erasure_starts_no_learning_where_it_is_off(client, world):
    client.add_comparisons(world.name, world.comparisons(600, respondents=["w1", "w2"]))

    assert client.delete_respondent(world.name, "w1").model.version == 0

    report = client.learn(world.name)
    assert (report.changed, report.picks) == (True, 300)


def test_a_target_that_only_the_erased_respondent_claimed_is_forgotten(client, world):
    search = client.start_search(world.name)
    search.pick(shown(search)[0], respondent="w1").found("item-5", respondent="gone")

    client.delete_respondent(world.name, "gone")

    search = client.get_search(search.id)
    assert (search.state, search.result, search.guesses) == (State.GIVEN_UP, None, [])


@pytest.mark.parametrize("policy", POLICIES)
def test_an_open_search_goes_on_without_the_erased_answers(client, world, policy):
    search = client.start_search(world.name, policy=policy)
    for respondent in "w1", "gone":
        search.pick(shown(search)[0], respondent=respondent)

    client.delete_respondent(world.name, "gone")

    for _ in range(2):
        search.pick(shown(search)[0], respondent="w1")
    assert search.undo().undo().screens == 3
