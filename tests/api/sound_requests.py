"""A few catalogs and searches, and for each RPC a request that they make sound."""

import dataclasses
import uuid

import numpy as np

from tests.support.catalogs import make_cloud
from warmer.v1 import items_pb2
from warmer_server.engine.policies import POLICIES

SIZE = 12
CATALOGS = ["vectors", "cosine", "distances", "rankings", "ids"]


class World:
    def __init__(self, client, rng):
        self._client, self._rng = client, rng
        self._cloud = cloud = make_cloud("", SIZE, seed=rng.randrange(100))
        self._distances = np.linalg.norm(cloud.vectors[:, None] - cloud.vectors, axis=2)
        self._rankings = self._distances.argsort(axis=1)[:, 1:]
        geometries = {
            "vectors": {"vectors": cloud.vectors},
            "cosine": {"vectors": cloud.vectors, "metric": "cosine"},
            "distances": {"distances": self._distances},
            "rankings": {"rankings": self._rankings},
            "ids": {},
        }
        self._searches = []
        for name, geometry in geometries.items():
            client.create_catalog(name, ids=cloud.ids, metadata=cloud.metadata, **geometry)
            search = client.start_search(name, choices=3, respondent="w1", seed=0)
            search.pick(search.query.items[0].id)
            self._searches.append(search.message)
        client.create_catalog("spare", ids=cloud.ids)
        self._spare_search = client.start_search("spare").id
        self.words = [*CATALOGS, *POLICIES, *cloud.ids[:4], "price", "colour", "w1", "start"]

    def follow(self, search):
        """Later requests are also about this search, however odd its settings."""
        self._searches[self._rng.randrange(len(self._searches))] = search

    def request_for(self, method):
        """The fields of each message of the call."""
        rng, ids = self._rng, self._cloud.ids
        name, search = rng.choice(CATALOGS), rng.choice(self._searches)
        shown = [item.id for item in search.query.items]
        answer = rng.choice([{"closest": shown[:2]}, {"found": rng.choice(ids)}, {"skip": True}])
        on_search, on_catalog, named = {"search_id": search.id}, {"catalog": name}, {"name": name}
        settings = {"retention": {"seconds": 9999}, "private_fields": {"names": ["price"]}}
        comparison = {"anchor": ids[0], "shown": ids[1:4], "closest": ids[1:3], "respondent": "bo"}
        request_id = str(uuid.UUID(int=rng.getrandbits(128)))
        header = {"name": name, "replace": True, "settings": settings, "request_id": request_id}
        makers = {
            "StartSearch": lambda: [on_catalog | self._settings() | {"request_id": request_id}],
            "NextQuery": lambda: [on_search],
            "SubmitAnswer": lambda: [on_search | answer | {"query_id": search.query.id}],
            "UndoAnswer": lambda: [on_search | {"query_id": search.last_answered_query_id}],
            "UpdateSearch": lambda: [on_search | {"where": {"conditions": self._where()}}],
            "EndSearch": lambda: [on_search | {"target": rng.choice(ids)}],
            "GetSearch": lambda: [on_search],
            "ListSearches": lambda: [on_catalog | {"page_size": 2}],
            "DeleteSearch": lambda: [{"search_id": self._spare_search}],
            "UploadCatalog": lambda: [
                {"header": header},
                {"items": self._items(name, slice(0, 5))},
                {"items": self._items(name, slice(5, SIZE))},
                {"commit": True},
            ],
            "GetCatalog": lambda: [named],
            "ListCatalogs": lambda: [{"page_size": 2}],
            "UpdateCatalog": lambda: [named | {"settings": settings}],
            "ExportCatalog": lambda: [named],
            "InspectCatalog": lambda: [named],
            "DeleteCatalog": lambda: [{"name": "spare"}],
            "UpsertItems": lambda: [on_catalog | {"items": self._items(name, slice(0, 2))}],
            "ListItems": lambda: [on_catalog | {"page_size": 2}],
            "DeleteItems": lambda: [on_catalog | {"ids": rng.sample(ids, rng.choice([1, SIZE]))}],
            "GetQuestions": lambda: [on_catalog | {"count": 2, "choices": 3}],
            "AddComparisons": lambda: [on_catalog | {"comparisons": [comparison], "total": 1}],
            "Learn": lambda: [on_catalog],
            "ListModels": lambda: [on_catalog],
            "RestoreModel": lambda: [on_catalog | {"version": 1}],
            "ListRespondents": lambda: [on_catalog | {"page_size": 2}],
            "DeleteRespondent": lambda: [on_catalog | {"respondent": "bo"}],
        }
        return makers[method]()

    def _settings(self):
        rng = self._rng
        policy = rng.choice(list(POLICIES))
        knobs = [f.name for f in dataclasses.fields(POLICIES[policy]) if f.name != "start"]
        options = [
            {"policy": {"name": policy, "settings": dict.fromkeys(knobs, 2)}},
            {"policy": {"name": policy}},
            {"where": self._where()},
            {"exclude": self._cloud.ids[: rng.choice([1, SIZE - 1])]},
            {"hint": {"ids": self._cloud.ids[:2]}},
            {"hint": {"vectors": _vectors(self._cloud.vectors[:1])}},
            {"goal": "GOAL_NEAREST"},
            {"votes": 2, "respondent": "w3"},
        ]
        return rng.choice(options) | rng.choice(options) | {"seed": rng.randrange(100)}

    def _where(self):
        conditions = [
            {"field": "price", "range": {"gte": 2}},
            {"field": "price", "one_of": {"values": [{"integer": 1}, {"number": 2}]}},
            {"field": "colour", "equals": {"text": "red"}},
        ]
        return [self._rng.choice(conditions)]

    def _items(self, catalog, rows):
        geometries = {
            "vectors": {"vectors": _vectors(self._cloud.vectors[rows])},
            "cosine": {"vectors": _vectors(self._cloud.vectors[rows])},
            "distances": {"distances": _vectors(self._distances[rows])},
            "rankings": {"rankings": self._rankings[rows].astype("<u4").tobytes()},
            "ids": {},
        }
        ids = self._cloud.ids[rows]
        columns = {"metadata_json": ['{"price": 3}'] * len(ids), "demand": [1] * len(ids)}
        return items_pb2.Items(ids=ids, **columns, **geometries[catalog])


def _vectors(rows):
    return {"dimensions": rows.shape[1], "values": rows.astype("<f4").tobytes()}
