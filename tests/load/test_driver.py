from concurrent.futures import ThreadPoolExecutor

from tests.bench.synthetic import made_up_items
from tests.load.driver import Driver, Plan
from tests.load.run import load_test
from tests.support.waiting import eventually

SHOP = made_up_items(200, 4)


def test_it_sends_the_planned_answers_and_finishes_every_search(server, client):
    before = client.list_catalogs()

    tally = load_test(server.address, SHOP, Plan(rate=100, seconds=1, people=5, connections=2))

    assert (len(tally.answer_ms), tally.is_clean) == (100, True)
    assert tally.found == 5 + tally.found_in_time > 5
    assert client.list_catalogs() == before


def test_it_reports_failed_calls(server, client, name):
    SHOP.upload(client, name)
    driver = Driver(server.address, SHOP, name, Plan(rate=20, seconds=3, people=2))

    with ThreadPoolExecutor() as thread:
        tally = thread.submit(driver.run)
        eventually(lambda: client.list_searches(name))
        client.delete_catalog(name)

    assert not tally.result().is_clean
    assert "NOT_FOUND" in "\n".join(tally.result().lines(3))
