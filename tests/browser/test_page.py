"""The page as a person meets it: by what it shows and by the names that a screen reader says."""

import base64
import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.catalogs import shown
from warmer.testing import throwaway_server
from warmer_server.api import http
from warmer_server.cli.play.colours import make_colours

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
PIXEL = "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=="


@pytest.fixture(scope="module")
def colours(client):
    return client.create_catalog("page-colours", **vars(make_colours()), replace=True).name


def on_screen(page, number):
    expect(page.get_by_role("status")).to_have_text(f"Screen {number}")


def visit(page, url, search):
    page.goto(f"{url}#search={search.id}")
    on_screen(page, search.screens)


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"^{name}"))


def labels(page):
    return page.locator("li .label").all_text_contents()


def overflow(page):
    """How far the page can be scrolled, across and down."""
    size = page.locator("html").evaluate("html => [html.scrollWidth, html.scrollHeight]")
    return size[0] - page.viewport_size["width"], size[1] - page.viewport_size["height"]


def test_a_search_by_clicks_that_survives_a_reload(page, url, client, cloud):
    page.goto(f"{url}?catalog={cloud.name}&choices=4")
    on_screen(page, 1)
    first = labels(page)
    expect(button(page, "Undo")).to_be_disabled()
    button(page, "Closest").nth(2).click()
    on_screen(page, 2)
    second = labels(page)
    button(page, "Skip").click()
    on_screen(page, 3)
    page.reload()
    on_screen(page, 3)
    button(page, "Undo").click()
    on_screen(page, 2)
    assert labels(page) == second
    button(page, "That’s it").nth(1).click()
    expect(page.get_by_role("heading")).to_have_text("Found it")
    expect(page.get_by_role("figure")).to_contain_text(second[1])

    [search] = client.list_searches(cloud.name)
    [answer] = search.history[0].answers
    assert (search.history[0].shown, answer.closest) == (first, [first[2]])
    assert answer.time_taken.total_seconds() > 0
    assert search.result.id == second[1]

    for _ in range(2):
        address = page.url
        button(page, "New search").click()
        expect(page).not_to_have_url(address)
    states = [search.state for search in client.list_searches(cloud.name)]
    assert states == ["found", "given_up", "open"]


def test_a_search_by_keys_alone(page, url, client, cloud):
    search = client.start_search(cloud.name, choices=16)
    visit(page, url, search)
    for keys, screen in [("g", 2), ("s", 3), ("u", 2), ("f Escape 1", 3), ("Tab Enter", 4)]:
        for key in keys.split():
            page.keyboard.press(key)
        on_screen(page, screen)
        expect(page.get_by_role("heading")).to_be_focused()
    page.keyboard.type("F3")
    expect(page.get_by_role("heading")).to_have_text("Found it")

    *picked, last = client.get_search(search.id).history
    assert [screen.shown.index(screen.answers[0].closest[0]) for screen in picked] == [15, 0, 0]
    assert last.answers[0].found == last.shown[2]


def test_a_double_click_answers_one_screen(page, url, client, colours):
    search = client.start_search(colours, choices=8)
    visit(page, url, search)
    button(page, "Closest").first.hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        on_screen(page, 2)
    expect(page.get_by_role("list")).to_have_attribute("aria-busy", "false")
    assert search.refresh().screens == 2


def test_it_gets_warmer(page, url, client, cloud):
    search, person = client.start_search(cloud.name, choices=2, seed=0), cloud.person()
    visit(page, url, search)
    before = float(page.get_by_role("meter").get_attribute("aria-valuenow"))
    while "found" not in person.answer(search, "item-7"):
        person.respond(search, "item-7")
    page.reload()
    on_screen(page, search.screens)
    assert float(page.get_by_role("meter").get_attribute("aria-valuenow")) > before


def test_it_catches_up_after_an_outage_or_an_answer_elsewhere(page, url, client, cloud):
    search = client.start_search(cloud.name)
    visit(page, url, search)
    page.context.set_offline(True)
    button(page, "Closest").first.click()
    expect(page.get_by_role("alert")).to_contain_text("out of reach")
    page.context.set_offline(False)
    search.skip()
    button(page, "Closest").first.click()
    on_screen(page, 2)
    assert labels(page) == shown(search)
    button(page, "Closest").first.click()
    on_screen(page, 3)
    expect(page.get_by_role("alert")).to_be_empty()


def test_it_asks_for_the_catalog_and_the_key(page, redis_url, cloud):
    key, flags = (
        "the-search-key-0123456789",
        ["--http-port=0", "--page", f"--redis-url={redis_url}"],
    )
    with throwaway_server(*flags, env={"WARMER_SEARCH_KEYS": key}) as server:
        page.goto(server.url)
        for catalog, typed, complaint in [("a", "", "needs an API key"), ("a", key, "no catalog")]:
            page.get_by_label("Catalog").fill(catalog)
            page.get_by_label("API key").fill(typed)
            button(page, "Start").click()
            expect(page.get_by_role("alert")).to_contain_text(complaint)
        assert Axe().run(page).violations_count == 0
        page.get_by_label("Catalog").fill(cloud.name)
        page.keyboard.press("Enter")
        on_screen(page, 1)
        page.reload()
        on_screen(page, 1)
        assert key not in page.url


def test_items_show_as_pictures_swatches_or_text(page, url, client, name, folder, stranger):
    (folder / "dot #1.gif").write_bytes(base64.b64decode(PIXEL))
    items = {
        "local": {"image": "dot #1.gif"},
        "remote": {"image": f"{stranger}/dot%20%231.gif"},
        "inline": {"image": f"data:image/gif;base64,{PIXEL}"},
        "missing": {"image": "gone.png"},
        "swatch": {"color": "#ff8000"},
        "text": {"sku": 2**63 - 1, "tags": ["a", "b"], "color": "navy"},
    }
    client.create_catalog(name, ids=items, metadata=items.values())
    visit(page, url, client.start_search(name, choices=8))
    for item in ("local", "remote", "inline"):
        expect(button(page, f"Closest: {item}").locator("img")).to_have_js_property(
            "naturalWidth", 1
        )
    expect(button(page, "Closest: missing").locator("img")).to_have_count(0)
    swatch = button(page, "Closest: swatch").locator(".look")
    expect(swatch).to_have_css("background-color", "rgb(255, 128, 0)")
    details = ["sku: 9223372036854775807", "tags: a, b", "color: navy"]
    expect(button(page, "Closest: text").locator(".detail")).to_have_text(details)


def test_hostile_metadata_stays_text(new_page, url, client, name):
    markup = '"><img src=x onerror="window.owned=1"><script>window.owned=1</script>'
    script = '<svg xmlns="http://www.w3.org/2000/svg" onload="top.owned=1"/>'
    items = {
        markup: {markup: markup},
        "label": {"label": markup, "color": "red;background:url(/leak)"},
        "script": {"image": "javascript:window.owned=1"},
        "svg": {"image": f"data:image/svg+xml,{script}"},
        "long": {"label": "W" * 30_000, "W" * 500: "\u202e" + "e\u0301\u0301" * 2000},
        "kinds": {"label": {"toString": None}, "image": [1], "color": {"toString": 1}},
        "proto": {"__proto__": {"label": "x"}, "label": None, "constructor": 0},
        "empty": {"label": "", "image": "", "color": ""},
    }
    catalog = f"{name} {markup}"
    client.create_catalog(catalog, ids=items, metadata=items.values())
    # With the policy off, since a copy of the page may be served without one.
    page, asked = new_page(bypass_csp=True, **PHONE), []
    page.on("request", lambda request: asked.append(request.url))
    search = client.start_search(catalog, choices=8)
    visit(page, url, search)
    expect(page.locator("li img")).to_have_count(1)
    assert labels(page).count(markup) == 2
    assert all(labels(page))
    assert overflow(page)[0] == 0

    button(page, "That’s it").nth(shown(search).index(markup)).tap()
    expect(page.get_by_role("figure")).to_contain_text(markup)
    expect(page.locator("#catalog")).to_have_text(catalog)
    assert search.refresh().result.id == markup
    assert page.evaluate("window.owned") is None
    assert not [address for address in asked if address.endswith(("/x", "/leak"))]


@pytest.mark.parametrize(
    ("device", "choices"),
    [(PHONE, 8), ({"color_scheme": "dark"}, 16)],
    ids=["a phone", "a dark laptop"],
)
def test_it_fits_the_window_and_is_accessible(new_page, url, client, colours, device, choices):
    page = new_page(**device)
    visit(page, url, client.start_search(colours, choices=choices))
    assert overflow(page) == (0, 0)
    expect(page.get_by_role("meter", name="Warmth")).to_have_attribute(
        "aria-valuetext", re.compile(".")
    )
    reports = [Axe().run(page)]
    button(page, "That’s it").first.click()
    expect(page.get_by_role("heading")).to_have_text("Found it")
    reports.append(Axe().run(page))
    assert [report.generate_report() for report in reports if report.violations_count] == []


@pytest.fixture
def copy(url, folder):
    """The path of the page on the other sites, copied there as docs/frontends.md says."""
    shutil.copytree(Path(http.__file__).parent / "page", folder / "copy", dirs_exist_ok=True)
    api = folder / "copy/api.js"
    api.write_text(api.read_text().replace('new URL(".", import.meta.url)', repr(url)))
    return "/copy/"


def test_a_copy_works_on_a_listed_site(page, shop, copy, cloud):
    page.goto(f"{shop}{copy}?catalog={cloud.name}")
    on_screen(page, 1)


def test_another_site_has_no_way_in(page, url, stranger, copy, client, cloud):
    page.goto(f"{stranger}{copy}?catalog={cloud.name}")
    expect(page.get_by_role("alert")).to_contain_text("out of reach")
    page.evaluate(
        """async ([url, catalog]) => {
          const start = url + "warmer.v1.SearchService/StartSearch";
          const json = JSON.stringify({ catalog });
          const typed = new Blob([json], { type: "application/json" });
          for (const body of [json, new Blob([json]), typed])
            await fetch(start, { method: "POST", mode: "no-cors", body }).catch(() => {});
          const frame = document.createElement("iframe");
          frame.src = `${url}?catalog=${catalog}`;
          await new Promise((loaded) => (document.body.appendChild(frame).onload = loaded));
        }""",
        [url, cloud.name],
    )
    assert page.frames[1].get_by_role("heading", name="in mind").count() == 0
    assert client.list_searches(cloud.name) == []
