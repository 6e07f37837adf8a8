"""Every policy, and catalogs without coordinates, through a real server."""

import numpy as np
import pytest

from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused
from warmer import Policy, State
from warmer.people import SLOPPY
from warmer.testing import SimulatedPerson
from warmer_server.engine.policies import POLICIES

BY_RANK = ["ranwalk", "arwalk", "combinatorial_net"]
PAPERS = [name for name in POLICIES if name != "auto"]


@pytest.fixture
def small(client, name):
    small = make_cloud(name, size=60, dimensions=2)
    small.upload(client, learn=False)
    return small


def without_coordinates(cloud, kind):
    # Squared distances break the triangle inequality.
    squared = ((cloud.vectors[:, None] - cloud.vectors) ** 2).sum(axis=2)
    return {"vectors": None, kind: squared if kind == "distances" else squared.argsort()[:, 1:]}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("choices", [2, 5])
def test_every_policy_finds_the_target_of_a_sloppy_person(client, small, policy, choices):
    for target in small.ids[:3]:
        search = client.start_search(small.name, policy=policy, choices=choices, seed=1)
        assert small.person(SLOPPY).play(search, target).result.id == target


@pytest.mark.parametrize("kind", ["distances", "rankings"])
def test_without_coordinates_each_policy_works_or_says_why_not(client, small, kind):
    small.upload(client, replace=True, **without_coordinates(small, kind))
    for policy in POLICIES.keys() - {"epsilon_net"}:
        searches = [
            small.person().play(
                client.start_search(small.name, policy=policy, choices=4, seed=1), t
            )
            for t in small.ids[:4]
        ]
        assert [search.result.id for search in searches] == small.ids[:4]
        assert np.mean([search.screens for search in searches]) < 10
    with refused("POLICY_UNSUITABLE", "triangle inequality"):
        client.start_search(small.name, policy="epsilon_net")


@pytest.mark.parametrize("policy", BY_RANK)
def test_a_walk_ends_at_the_item_nearest_an_outside_target(client, small, policy):
    photo = np.array([0.4, -0.3])
    person = SimulatedPerson([*small.ids, "photo"], np.vstack([small.vectors, photo]))
    search = client.start_search(
        small.name, policy=Policy(policy, disorder=3), goal="nearest", choices=8, seed=1
    )
    person.play(search, "photo")

    assert search.state == State.CONFIDENT
    assert search.result.id == small.ids[np.linalg.norm(small.vectors - photo, axis=1).argmin()]
    assert search.guesses[0].probability is None


@pytest.mark.parametrize("policy", PAPERS)
def test_the_start_can_be_given(client, small, policy):
    assert "item-7" in shown(client.start_search(small.name, policy=Policy(policy, start="item-7")))


@pytest.mark.parametrize("policy", PAPERS)
def test_another_replica_takes_the_same_steps_after_an_undo(client, replica, small, policy):
    search = client.start_search(small.name, policy=policy, seed=1)
    search.pick(shown(search)[1])
    pick = shown(search)[1]
    search.pick(pick)
    expected = shown(search)

    search = replica.get_search(search.id)
    search.undo()
    search.pick(pick)
    assert shown(search) == expected


@pytest.mark.parametrize("policy", PAPERS)
def test_a_search_outlives_changes_to_its_catalog(client, small, policy):
    search = client.start_search(small.name, policy=policy, choices=3, seed=1)
    gone = shown(search)[0]
    client.delete_items(small.name, gone)
    search.pick(gone)
    assert gone not in shown(search)

    client.upsert_items(small.name, ids=["new"], vectors=[[0, 0]])
    search.pick(shown(search)[1])
    search.update(where={"colour": "red"})
    assert {item.metadata["colour"] for item in search.query.items} == {"red"}

    larger = make_cloud(small.name, size=90, dimensions=3, seed=1)
    larger.upload(client, replace=True, **without_coordinates(larger, "rankings"))
    search.pick(shown(search)[1])
    larger.upload(client, replace=True)
    assert larger.person().play(search, "item-87").result.id == "item-87"


def test_a_policy_with_quadratic_preparation_refuses_a_large_catalog(client, name):
    client.create_catalog(name, ids=range(10_001), vectors=np.arange(10_001)[:, None], learn=False)
    for policy in ("ranwalk", "combinatorial_net"):
        with refused("POLICY_UNSUITABLE", "up to 10,000 items"):
            client.start_search(name, policy=policy)
    assert len(shown(client.start_search(name, policy="arwalk"))) == 2


@pytest.mark.parametrize(
    ("options", "reason", "saying"),
    [
        ({"policy": "memoryless", "goal": "nearest"}, "POLICY_UNSUITABLE", "use auto"),
        ({"policy": Policy("ranwalk", disorder=0.5)}, "BAD_REQUEST", "disorder is 0.5"),
        ({"policy": Policy("arwalk", error_probability=1)}, "BAD_REQUEST", "below 1"),
        ({"policy": Policy("memoryless", disorder=2)}, "BAD_REQUEST", "no setting"),
        ({"policy": Policy("memoryless", start="nothing")}, "ITEM_NOT_FOUND", "nothing"),
    ],
)
def test_a_refusal_gives_its_cause(client, small, options, reason, saying):
    with refused(reason, saying):
        client.start_search(small.name, **options)
    assert not client.list_searches(catalog=small.name)
