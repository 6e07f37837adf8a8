"""A search key learns nothing of a private field, by reading or by filtering."""

import pytest

from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused

CHEAP = {f"item-{row}" for row in range(30)}


@pytest.fixture
def catalog(admin, name):
    make_cloud(name).upload(admin, private_fields=["price"], learn=False)
    return name


@pytest.fixture
def handed_over(admin, searcher, catalog):
    """A search that a backend started with a private filter, as the browser sees it."""
    where = {"price": {"lt": 30}, "colour": ["red", "green"]}
    return searcher.get_search(admin.start_search(catalog, where=where, choices=8).id)


def test_no_reply_names_a_private_field(searcher, handed_over):
    replies = [handed_over.message]
    handed_over.pick(shown(handed_over)[0])
    replies.append(handed_over.message)
    handed_over.found(shown(handed_over)[0])
    replies += [handed_over.message, searcher.get_search(handed_over.id).message]
    for reply in map(str, replies):
        assert "colour" in reply
        assert "price" not in reply


def test_an_admin_sees_the_whole_filter(admin, handed_over):
    where = admin.get_search(handed_over.id).message.settings.where
    assert [condition.field for condition in where] == ["price", "colour"]


def test_a_search_key_cannot_filter_on_a_private_field(searcher, catalog):
    with refused("NOT_ALLOWED", '"price" is private'):
        searcher.start_search(catalog, where={"price": {"lt": 30}})
    search = searcher.start_search(catalog, where={"colour": "red"})
    with refused("NOT_ALLOWED", '"price" is private'):
        search.update(where={"price": 3})


@pytest.mark.parametrize("where", [{}, {"colour": "blue"}])
def test_a_search_key_cannot_drop_a_private_filter(admin, handed_over, where):
    handed_over.update(where=where)
    assert set(shown(handed_over)) <= CHEAP
    stored = admin.get_search(handed_over.id).message.settings.where
    assert [condition.field for condition in stored] == ["price", *where]


def test_a_search_key_cannot_read_an_item_that_a_private_filter_keeps_out(handed_over):
    with refused("ITEM_NOT_FOUND"):
        handed_over.found("item-200")
    with refused("ITEM_NOT_FOUND"):
        handed_over.end(target="item-200")
    handed_over.found("item-2")  # It fails only the public filter.
    assert handed_over.result.id == "item-2"


def test_an_item_that_was_shown_can_be_found_after_it_stops_passing(admin, catalog, handed_over):
    item = shown(handed_over)[0]
    admin.upsert_items(catalog, ids=[item], metadata=[{"price": 1000}])
    handed_over.found(item)
    assert handed_over.result.id == item
