"""With the real default models, which are downloaded: `pytest -m embed`."""

import numpy as np
import pytest

pytestmark = pytest.mark.embed


def nearest(data):
    similarity = data.vectors @ data.vectors.T / np.linalg.norm(data.vectors, axis=1)
    np.fill_diagonal(similarity, -np.inf)
    return {data.ids[row]: data.ids[other] for row, other in enumerate(similarity.argmax(axis=1))}


@pytest.fixture
def pictures(tmp_path):
    """Pairs that a browser would show alike, each stored in two ways."""
    from PIL import Image, ImageDraw

    folder = tmp_path / "pictures"
    (folder / "stored otherwise").mkdir(parents=True)
    clear = Image.new("RGBA", (96, 96))
    ImageDraw.Draw(clear).ellipse((16, 16, 80, 80), "black")
    clear.save(folder / "stored otherwise/disc.png")
    Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).save(folder / "disc.png")

    stripes = np.tile(np.arange(96, dtype=np.uint8) // 8 % 2 * 200, (64, 1))
    Image.fromarray(stripes).save(folder / "stripes.PNG")
    turned = Image.Exif()
    turned[0x0112] = 6
    sideways = Image.fromarray(np.rot90(stripes).astype(np.uint16) << 8)
    sideways.save(folder / "stored otherwise/stripes.png", exif=turned)
    return folder


def test_a_folder_of_pictures(warmer, client, name, pictures):
    (pictures / "cut.png").write_bytes((pictures / "disc.png").read_bytes()[:100])
    (pictures / "drawing.svg").write_text("<svg/>")
    (pictures / "notes.txt").write_text("not a picture")
    (pictures / "._disc.png").write_text("macOS leaves these")
    output = warmer("add", name, "pictures")
    assert '(id "cut.png"): left out' in output
    assert '(id "drawing.svg"): left out' in output
    assert '"*.txt" (not pictures' in output

    data = client.export_catalog(name)
    other = "stored otherwise/disc.png"
    assert data.ids == ["disc.png", other, "stored otherwise/stripes.png", "stripes.PNG"]
    assert data.metadata[1] == {"image": other, "label": "disc", "folder": "stored otherwise"}
    assert (data.catalog.dimensions, data.catalog.metric) == (384, "cosine")
    np.testing.assert_allclose(data.vectors[[0, 2]], data.vectors[[1, 3]], atol=1e-3)
    assert not np.allclose(data.vectors[0], data.vectors[3], atol=0.1)


def test_pictures_that_a_table_names(add, pictures):
    rows = "a,gone.png,1\nb,disc.png,2\nc,stripes.PNG,3\n"
    data = add("pictures/shop.csv", "id,photo,demand\n" + rows, "--image=photo")
    assert (data.ids, data.demand.tolist()) == (["b", "c"], [2, 3])
    assert [fields["image"] for fields in data.metadata] == ["disc.png", "stripes.PNG"]


def test_text_with_a_model_from_the_hub_or_a_folder(add):
    from sentence_transformers import SentenceTransformer

    from warmer_server.cli.files.options import TEXT_MODEL

    shop = "id,name,about\na,sofa,\nb,hammer,for nails\nc,,a soft couch\nd,screwdriver,for screws\n"
    data = add("shop.csv", shop, "--text=name,about")
    assert nearest(data) == {"a": "c", "b": "d", "c": "a", "d": "b"}
    assert data.metadata[1] == {"name": "hammer", "about": "for nails"}

    SentenceTransformer(TEXT_MODEL).save("model")
    again = add("shop.csv", None, "--text=name,about", "--model=model")
    np.testing.assert_allclose(again.vectors, data.vectors, atol=1e-5)


def test_refusals(refusal, pictures):
    assert 'line 2 (id "a"): there is no text' in refusal("a.csv", "id,name\na,\n", "--text=name")
    assert "is a URL" in refusal("a.csv", "id,photo\na,https://localhost/a.png", "--image=photo")
    assert 'the model "pictures" cannot be used' in refusal("pictures", None, "--model=pictures")
