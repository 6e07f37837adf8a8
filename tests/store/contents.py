"""A store with one of everything that Warmer keeps, and all that the API can say about a store."""

import dataclasses
import json
from datetime import timedelta

import numpy as np
from google.protobuf.json_format import MessageToDict

from tests.support.catalogs import make_cloud, shown
from tests.support.crowds import make_world
from warmer import Policy

# So that nothing expires, however late the store is opened.
CENTURY = timedelta(days=36_500)
LONG_TTLS = f"--limit=ttl_days={CENTURY.days}"
BATCH = "0b8f1c1e-6a53-4d0e-9c57-3f2a8f6d7e41"
CLOUD = make_cloud("shoes: é{}*", size=40)
WORLD = make_world("learned")


def fill(client):
    _fill_catalogs(client)
    _fill_searches(client)
    WORLD.upload(client, retention=CENTURY)
    answers = WORLD.comparisons(600, respondents=("w1", "w2", None))
    client.add_comparisons(WORLD.name, answers, request_id=BATCH)
    for target in range(4):
        WORLD.search(client, target, respondent="w3", ttl=CENTURY)
    assert client.learn(WORLD.name).changed
    client.start_search(WORLD.name, labels={"role": "modelled"}, ttl=CENTURY).skip()


def _fill_catalogs(client):
    kept = {"retention": CENTURY, "learn": False}
    given = {"ids": CLOUD.ids[1:], "vectors": CLOUD.vectors[1:], "metadata": CLOUD.metadata[1:]}
    CLOUD.upload(client, demand=np.arange(39.0), private_fields=["price"], **given | kept)
    client.upsert_items(CLOUD.name, ids=["item-0"], vectors=CLOUD.vectors[:1], metadata=[{"a": 9}])
    client.upsert_items(CLOUD.name, ids=["item-1"], metadata=[{"colour": "pink"}], demand=[7])
    client.delete_items(CLOUD.name, ["item-2"])

    ids, points = CLOUD.ids[:12], CLOUD.vectors[:12]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    rankings = [[ids[other] for other in row[1:]] for row in distances.argsort(axis=1)]
    client.create_catalog("distances", ids=ids, distances=distances, **kept)
    client.create_catalog("rankings", ids=ids, rankings=rankings, **kept)
    client.create_catalog("bare ids", ids=ids, **kept)
    client.create_catalog("cosine", ids=CLOUD.ids[:14], vectors=CLOUD.vectors[:14], **kept)
    client.create_catalog("cosine", ids=ids, vectors=points, metric="cosine", replace=True)


def _fill_searches(client):
    def start(role, catalog=CLOUD.name, **settings):
        return client.start_search(catalog, labels={"role": role}, **{"ttl": CENTURY} | settings)

    search = start(
        "open", choices=4, where={"price": {"gte": 4}}, exclude=["item-5"], hint="item-7"
    )
    search.pick(*shown(search)[:2], respondent="w1", time_taken=1.5).skip().skip().undo()
    search = start("voting", votes=2, metadata={"note": "ü"})
    for respondent in ("w1", "w2", "w1"):
        search.pick(shown(search)[0], respondent=respondent)
    CLOUD.person().play(start("found"), "item-7")
    start("given up").skip().end(target="item-9")
    start("expired", ttl=0.001)
    start("out of screens", max_screens=1).skip()
    start("no candidates").update(where={"colour": "none"})
    for catalog in ("distances", "rankings", "bare ids", "cosine"):
        start("other geometry", catalog).skip()
    search = start("walking", "rankings", policy=Policy("ranwalk"))
    search.pick(shown(search)[0])


def contents(client):
    """As plain JSON values."""
    catalogs = {
        catalog.name: {
            "data": client.export_catalog(catalog.name),
            "models": client.list_models(catalog.name),
            "respondents": client.list_respondents(catalog.name),
        }
        for catalog in client.list_catalogs()
    }
    learned = client.export_catalog(WORLD.name, learned=True).vectors
    searches = [MessageToDict(search.message) for search in client.list_searches()]
    everything = {"catalogs": catalogs, "learned": learned, "searches": searches}
    return json.loads(json.dumps(everything, default=_plain))


def _plain(value):
    if dataclasses.is_dataclass(value):
        return dataclasses.asdict(value)
    return value.tolist() if isinstance(value, np.ndarray) else str(value)


def check_that_it_all_still_works(client):
    """Every open search can go on to its target, and the log is whole."""
    open_searches = client.list_searches(state="open")
    assert len(open_searches) == 8
    for snapshot in open_searches:
        search = client.get_search(snapshot.id).update(votes=1)
        person = WORLD.person() if search.catalog == WORLD.name else CLOUD.person()
        assert person.play(search, "item-7").result.id == "item-7"
    answers = WORLD.comparisons(600, respondents=("w1", "w2", None))
    assert client.add_comparisons(WORLD.name, answers, request_id=BATCH) == 0
    report = client.learn(WORLD.name)
    assert report.searches == 5
    assert report.picks >= 600
