"""Any order of calls, through either of two replicas, does what a plain model of the API does."""

import uuid
from dataclasses import dataclass, field

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.catalogs import shown
from tests.support.errors import refused

IDS = [f"item-{number}" for number in range(7)]
ITEM = st.sampled_from(IDS)
ITEMS = st.lists(ITEM, min_size=1, unique=True)
PLACE = st.integers(0, 50)
KIND = st.sampled_from(["closest", "closest", "skip", "found"])


@dataclass
class Query:
    id: str
    shown: list[str]
    answers: dict[str, dict] = field(default_factory=dict)
    """By respondent."""


@dataclass
class Search:
    id: str
    request: dict
    exclude: list[str]
    state: str = "open"
    target: str | None = None
    queries: list[Query] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)

    @property
    def answered(self):
        return [query for query in self.queries if query.answers]


def choice(options, place):
    """Counted from the newest, which is where most happens."""
    return options[-1 - place % len(options)]


def some(condition):
    return precondition(lambda model: any(map(condition, model.searches)))


class Api(RuleBasedStateMachine):
    def __init__(self, clients):
        super().__init__()
        self.clients = clients
        self.name = uuid.uuid4().hex
        self.live = set()
        self.searches = []
        self.calls = 0

    @property
    def client(self):
        self.calls += 1
        return self.clients[self.calls % 2]

    def a_search(self, place, condition=lambda search: True):
        return choice([search for search in self.searches if condition(search)], place)

    def move_on(self, search, reply):
        """The model cannot know the next screen, only what must be true of it."""
        allowed = self.live - set(search.exclude)
        search.state = "open" if allowed else "no_candidates"
        assert reply.state == search.state
        if allowed:
            items = shown(reply)
            assert set(items) <= allowed
            assert 1 <= len(items) == len(set(items)) <= search.request["choices"]
            assert reply.query.id not in [*(q.id for q in search.queries), *search.withdrawn]
            search.queries.append(Query(reply.query.id, items))

    @initialize()
    def upload(self):
        self.replace_catalog(IDS, 2)
        self.start(2, 1, [])

    @rule(ids=ITEMS, dimensions=st.integers(1, 3))
    def replace_catalog(self, ids, dimensions):
        self.dimensions = dimensions
        vectors = self.vectors(len(ids))
        self.client.create_catalog(self.name, ids=ids, vectors=vectors, learn=False, replace=True)
        self.live = set(ids)

    def vectors(self, count):
        return np.random.default_rng(self.calls).normal(size=(count, self.dimensions))

    @rule(ids=ITEMS)
    def upsert_items(self, ids):
        self.live |= set(ids)
        catalog = self.client.upsert_items(self.name, ids=ids, vectors=self.vectors(len(ids)))
        assert catalog.item_count == len(self.live)

    @rule(item=ITEM)
    def delete_item(self, item):
        self.live.discard(item)
        assert self.client.delete_items(self.name, [item]).item_count == len(self.live)

    @precondition(lambda model: model.live and len(model.searches) < 3)
    @rule(choices=st.integers(2, 4), votes=st.integers(1, 2), exclude=st.lists(ITEM, max_size=2))
    def start(self, choices, votes, exclude):
        request = {"choices": choices, "votes": votes, "exclude": exclude, "seed": self.calls}
        request["request_id"] = uuid.uuid4()
        reply = self.client.start_search(self.name, **request)
        self.searches.append(Search(reply.id, request, exclude))
        self.move_on(self.searches[-1], reply)

    @some(bool)
    @rule(which=PLACE)
    def start_again(self, which):
        search = self.a_search(which)
        assert self.client.start_search(self.name, **search.request).id == search.id
        with refused("REQUEST_ID_REUSED"):
            self.client.start_search(self.name, **search.request | {"choices": 5})

    @some(lambda search: search.state == "open")
    @rule(which=PLACE, who=st.sampled_from(["w1", "w2"]), kind=KIND, item=PLACE)
    def answer_the_open_query(self, which, who, kind, item):
        search = self.a_search(which, lambda search: search.state == "open")
        self.answer(search, search.queries[-1], who, kind, item)

    @some(lambda search: search.queries)
    @rule(which=PLACE, back=PLACE, who=st.sampled_from(["w1", "w3"]), kind=KIND, item=PLACE)
    def answer_any_query(self, which, back, who, kind, item):
        search = self.a_search(which, lambda search: search.queries)
        self.answer(search, choice(search.queries, back), who, kind, item)

    def answer(self, search, query, who, kind, item):
        answer = {kind: kind == "skip" or choice(query.shown, item)}
        is_open = search.state == "open" and query is search.queries[-1]

        def send():
            return self.client.submit_answer(search.id, query.id, respondent=who, **answer)

        if query.answers.get(who, answer) != answer:
            with refused("ANSWER_CONFLICT"):
                send()
        elif not (is_open or query.answers):
            with refused("SEARCH_ENDED"):
                send()
        else:
            is_new, query.answers[who] = who not in query.answers, answer
            reply, votes = send(), list(query.answers.values())
            if is_new and is_open and len(votes) == search.request["votes"]:
                if kind == "found" and all(vote == answer for vote in votes):
                    search.state, search.target = "found", answer["found"]
                else:
                    self.move_on(search, reply)

    @some(lambda search: search.answered)
    @rule(which=PLACE)
    def undo(self, which):
        search = self.a_search(which, lambda search: search.answered)
        query = search.answered[-1]
        if search.state == "given_up":
            with refused("SEARCH_ENDED"):
                self.client.undo_answer(search.id, query.id)
            return
        reply = self.client.undo_answer(search.id, query.id)
        place = search.queries.index(query)
        search.withdrawn += [query.id for query in search.queries[place:]]
        search.undone.append(query.id)
        search.queries, search.target = search.queries[:place], None
        self.move_on(search, reply)
        if set(query.shown) <= self.live - set(search.exclude):
            assert shown(reply) == query.shown

    @some(lambda search: len(search.answered) > 1 and search.state != "given_up")
    @rule(which=PLACE)
    def undo_too_far_back(self, which):
        search = self.a_search(which, lambda s: len(s.answered) > 1 and s.state != "given_up")
        with refused("NOT_LAST_ANSWER"):
            self.client.undo_answer(search.id, search.answered[-2].id)

    @some(lambda search: search.withdrawn)
    @rule(which=PLACE, back=PLACE)
    def come_back_to_a_withdrawn_query(self, which, back):
        search = self.a_search(which, lambda search: search.withdrawn)
        query_id = choice(search.withdrawn, back)
        with refused("QUERY_NOT_FOUND"):
            self.client.submit_answer(search.id, query_id, skip=True, respondent="w1")
        if query_id in search.undone:
            self.client.undo_answer(search.id, query_id)

    @some(lambda search: search.state in ("open", "no_candidates"))
    @rule(which=PLACE, exclude=st.lists(ITEM, unique=True))
    def update(self, which, exclude):
        search = self.a_search(which, lambda search: search.state in ("open", "no_candidates"))
        reply = self.client.update_search(search.id, exclude=exclude)
        if exclude != search.exclude or search.state == "no_candidates":
            if search.state == "open" and not search.queries[-1].answers:
                search.withdrawn.append(search.queries.pop().id)
            search.exclude = exclude
            self.move_on(search, reply)

    @some(lambda search: len(search.answered) > 1)
    @rule(which=PLACE, named=st.none() | ITEM)
    def end(self, which, named):
        search = self.a_search(which)
        if search.target and named not in (None, search.target):
            with refused("SEARCH_ENDED"):
                self.client.end_search(search.id, target=named)
        else:
            self.client.end_search(search.id, target=named)
            search.state = "found" if search.state == "found" else "given_up"
            search.target = search.target or named

    @some(lambda search: search.state in ("found", "given_up"))
    @rule(which=PLACE)
    def delete(self, which):
        self.searches.remove(search := self.a_search(which))
        self.client.delete_search(search.id)
        with refused("SEARCH_NOT_FOUND"):
            self.client.next_query(search.id)

    @invariant()
    def every_search_is_as_the_model_has_it(self):
        listed = {
            search.id: (search.state, search.result and search.result.id, _queries_of(search))
            for search in self.client.list_searches(self.name)
        }
        assert listed == {s.id: (s.state, s.target, s.queries) for s in self.searches}

    def teardown(self):
        self.client.delete_catalog(self.name)


def _queries_of(search):
    def said(answer):
        given = {"closest": "".join(answer.closest), "found": answer.found, "skip": answer.skip}
        return {kind: value for kind, value in given.items() if value}

    for screen in search.history:
        assert len(screen.answers) == len({answer.respondent for answer in screen.answers})
    return [
        Query(s.query_id, s.shown, {answer.respondent: said(answer) for answer in s.answers})
        for s in search.history
    ]


def test_the_api_does_what_its_model_does(client, replica):
    effort = settings(max_examples=12, stateful_step_count=40, suppress_health_check=HealthCheck)
    run_state_machine_as_test(lambda: Api([client, replica]), settings=effort)
