"""Listing searches and catalogs, a page at a time."""

import itertools
from datetime import UTC, datetime, timedelta

from tests.support.errors import refused_on_the_wire
from warmer.v1 import catalog_pb2, search_pb2
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub
from warmer.v1.search_pb2_grpc import SearchServiceStub


def pages(method, request):
    while True:
        yield (page := method(request))
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def test_pages_give_every_search_once_and_oldest_first(client, channel, name):
    # Enough that each partition's index is read in more than one step.
    client.create_catalog(name, ids=["only"], learn=False)
    started = [client.start_search(name) for _ in range(600)]

    request = search_pb2.ListSearchesRequest(catalog=name, page_size=250)
    listed = [page.searches for page in pages(SearchServiceStub(channel).ListSearches, request)]

    assert [len(page) for page in listed] == [250, 250, 100]
    in_order = sorted(started, key=lambda search: (search.created, search.id))
    assert [search.id for search in itertools.chain(*listed)] == [search.id for search in in_order]


def test_searches_are_filtered_by_state_label_respondent_and_time(client, cloud):
    found = client.start_search(cloud.name, labels={"run": cloud.name}).found("item-1")
    voted = client.start_search(cloud.name, labels={"run": "other"}).skip(respondent="r1")
    hour = timedelta(hours=1)

    def listed(catalog=cloud.name, **filters):
        return {search.id for search in client.list_searches(catalog, **filters)}

    assert listed(state="found") == listed(None, labels={"run": cloud.name}) == {found.id}
    assert listed(state="open") == listed(respondent="r1") == {voted.id}
    assert listed(since=found.created, until=datetime.now(UTC) + hour) == {found.id, voted.id}
    assert listed(until=found.created) == listed(since=datetime.now(UTC) + hour) == set()


def test_catalogs_are_listed_by_name(client, channel, name):
    names = [f"{name} {suffix}" for suffix in ("a", "b", "é")]
    for each in reversed(names):
        client.create_catalog(each, ids=["only"], learn=False)

    request = catalog_pb2.ListCatalogsRequest(page_size=2)
    found = pages(CatalogServiceStub(channel).ListCatalogs, request)
    assert [c.name for page in found for c in page.catalogs if c.name.startswith(name)] == names


def test_a_made_up_page_token_is_refused(channel):
    with refused_on_the_wire("BAD_REQUEST", "page_token"):
        SearchServiceStub(channel).ListSearches(search_pb2.ListSearchesRequest(page_token="2"))
