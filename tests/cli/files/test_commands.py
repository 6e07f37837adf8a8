"""`warmer catalog`, apart from what is in the files."""

import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

SHOP = "id,cost,margin,vector\na,1,2,1 2\nb,3,4,3 4\n"


def test_add_list_show_and_remove(warmer, add, client, name):
    flags = ("--metric=cosine", "--private=cost", "--no-learn", "--retention=30")
    added = add("shop.csv", SHOP, *flags).catalog
    assert (added.learn, added.retention) == (False, timedelta(days=30))
    assert client.start_search(name).query.items[0].metadata.keys() == {"margin"}

    listed = [" ".join(line.split()) for line in warmer("list").splitlines()]
    assert f"{name} 2 items 2 dimensions, cosine" in listed
    shown = {line[:16].strip(): line[16:] for line in warmer("show", name).splitlines()}
    assert (shown["private fields"], shown["retention"]) == ("cost", "30 days")

    assert "add --yes" in warmer("remove", name, fails=True)
    warmer("remove", name, "--yes")
    assert name in warmer("show", name, fails=True)


def test_a_catalog_is_replaced_only_when_asked_and_only_by_a_sound_file(warmer, add, client, name):
    add("shop.csv", SHOP)
    assert "add --replace" in warmer("add", name, "shop.csv", fails=True)
    warmer("add", name, "shop.csv", "--replace", "--vector=id", fails=True)
    assert client.get_catalog(name).item_count == 2
    assert add("shop.csv", SHOP + "c,5,6,5 6").ids == ["a", "b", "c"]


def test_a_replacement_never_shows_a_private_field(add):
    add("shop.csv", SHOP, "--private=cost")
    data = add("shop.csv", SHOP.replace("cost", "Cost"), "--private=MARGIN")
    assert data.catalog.private_fields == ["Cost", "cost", "margin"]


def test_a_misspelt_private_field_is_refused(refusal):
    message = refusal("shop.csv", SHOP, "--private=costs")
    assert message == 'shop.csv: --private names "costs", but the fields are "cost", "margin"'


def test_flags_that_contradict_each_other(refusal):
    assert "only one of --vector and --text" in refusal("a.csv", SHOP, "--vector=a", "--text=b")


def test_embedding_without_the_extra_says_how_to_get_it(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "--extra embed" in refusal("shop.csv", "id,name\na,lamp\n", "--text=name")


def test_a_folder_without_pictures(refusal):
    assert "no pictures in this folder" in refusal(".")


def test_help_imports_nothing_heavy():
    code = "import sys, warmer_server.cli.main; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "grpc", "torch", "numba", "redis"} & set(imported)


def test_the_example_in_the_manual(warmer, name, tmp_path):
    page = (Path(__file__).parents[3] / "docs/files.md").read_text()
    shoes, session = re.findall(r"```(?:csv|console)\n(.*?)```", page, re.DOTALL)
    command, printed = re.sub(r"shoes\b(?!\.)", name, session).split("\n", 1)
    (tmp_path / "shoes.csv").write_text(shoes)
    assert warmer(*command.removeprefix("$ warmer catalog").split()) == printed
