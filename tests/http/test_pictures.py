import pytest


@pytest.fixture
def fetch(http, client, name):
    """Asks for the picture of an item with this `image`, while it is on a screen."""

    def fetch(image):
        client.create_catalog(name, ids=["a"], metadata=[{"image": image}], replace=True)
        return http.get("picture", params={"search": client.start_search(name).id, "item": "a"})

    return fetch


def test_a_picture_comes_from_the_folder(fetch, pictures, tmp_path):
    (pictures / "été 2026").symlink_to(tmp_path)
    (pictures / "été 2026/#1 100%.JPG").write_bytes(b"a picture")
    for image in ["été 2026/#1 100%.JPG", f"{pictures}/été 2026/#1 100%.JPG"]:
        reply = fetch(image)
        assert (reply.content, reply.headers["Content-Type"]) == (b"a picture", "image/jpeg")


def test_no_other_file_does(fetch, pictures, tmp_path):
    outside = tmp_path / "private.png"
    for path in (outside, pictures / "notes.txt", pictures / "drawing.svg"):
        path.write_text("private")
    (pictures / "link.png").symlink_to(pictures / "notes.txt")
    (tmp_path / "album").mkdir()
    (pictures / "album").symlink_to(tmp_path / "album")
    (pictures / "loop.png").symlink_to(pictures / "loop.png")
    (pictures / "folder.png").mkdir()
    escapes = [str(outside), f"../{tmp_path.name}/private.png", "album/../private.png", "link.png"]
    others = ["notes.txt", "drawing.svg", "loop.png", "folder.png", "\0.png", "x" * 5000 + ".png"]
    for image in [*escapes, *others, "", None, 7, ["a.png"]]:
        assert fetch(image).headers["Warmer-Reason"] == "ITEM_NOT_FOUND"


def test_only_what_the_search_may_show_has_a_picture(http, client, name, pictures):
    (pictures / "hat.png").write_bytes(b"a picture")
    client.create_catalog(name, ids=["a", "b"], metadata=[{"image": "hat.png"}] * 2)
    search = client.start_search(name, exclude="b")

    def status(search_id, item):
        return http.get("picture", params={"search": search_id, "item": item}).status_code

    assert [status(search.id, "a"), status(search.id, "b")] == [200, 404]
    assert status(search.id[::-1], "a") == 404
    client.update_catalog(name, private_fields=["image"])
    assert status(search.id, "a") == 404
