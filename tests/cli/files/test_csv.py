"""CSV and TSV, as people and programs save them."""

import gzip

import pytest

CLEAN = """\
id,name,price,stocked,demand,vector
007,Café,1234.5,true,1500,"[0.5, 1.25]"
b,"Sofa, red",20,false,0,"[-2, 3]"
"""
SEMICOLONS = """\
id;name;price;stocked;demand;vector
007;Café;1234.5;true;1500;[0.5, 1.25]
b;Sofa, red;20;false;0;[-2, 3]
"""
WIDE = """\
id;name;price;stocked;demand;dim_1;dim_0
007;Café;1.234,5;TRUE;1.500;1,25;0,5
b;Sofa, red;20;FALSE;0;3;-2
"""
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)


def with_vectors(first, second):
    return CLEAN.replace("[0.5, 1.25]", first).replace("[-2, 3]", second)


SAME = {
    "clean": [CLEAN],
    "semicolons": [SEMICOLONS],
    "tabs": [SEMICOLONS.replace(";", "\t")],
    "bars": [SEMICOLONS.replace(";", "|"), "--delimiter=|"],
    "decimal commas, a column for each dimension": [WIDE],
    "a Swedish minus sign": [WIDE.replace("-2", "−2")],
    "thousands": [CLEAN.replace("1234.5", '"1,234.5"').replace("1500", '"1,500"')],
    "byte-order mark and Windows line ends": ["\ufeff" + CLEAN.replace("\n", "\r\n")],
    "old Mac line ends": [CLEAN.replace("\n", "\r")],
    "cp1252": [CLEAN.encode("cp1252"), "--encoding=cp1252"],
    "utf-16": [CLEAN.encode("utf-16"), "--encoding=utf-16"],
    "empty rows": [f"\n{HEADER}{FIRST}  \n,,,,,\n{SECOND}\n\n"],
    "empty last column": [CLEAN.replace("\n", ",\n")],
    "spaces": [CLEAN.replace("id,name,", " id , name ,").replace('0,"', '0, "')],
    "capitals": [CLEAN.replace("id,", "ID,").replace("demand,vector", "Demand,EMBEDDING")],
    "title": ["Stock list\n\n" + SEMICOLONS, "--skip=2"],
    "index": [f",{HEADER}0,{FIRST}1,{SECOND}"],
    "index saved twice": [f",Unnamed: 0,{HEADER}0,0,{FIRST}1,1,{SECOND}"],
    "ids as the index": [CLEAN.removeprefix("id")],
    "numpy's print": [with_vectors("[ 0.5\n 1.25]", "[-2.  3.]")],
    "numpy's repr": [with_vectors("[np.float32(0.5), np.float32(1.25)]", "array([-2, 3])")],
    "PostgreSQL": [with_vectors("{0.5,1.25}", "{-2,3}")],
    "no brackets": [with_vectors("5e-1 1.25", "-2,3")],
    "other names": [
        CLEAN.replace("id,", "sku,").replace("demand,vector", "sales,emb"),
        *("--id=SKU", "--demand=sales", "--vector=emb"),
    ],
    "a range": [WIDE.replace("dim_1;dim_0", "y;x"), "--vector=x..y"],
    "a list of columns": [WIDE.replace("dim_1;dim_0", "y;x"), "--vector=x,y"],
    "a pattern": [WIDE.replace("dim_1;dim_0", "f10;f9"), "--vector=f*"],
}


@pytest.mark.parametrize("saved", SAME.values(), ids=SAME)
def test_the_same_catalog_however_it_is_saved(add, saved):
    data = add("shop.csv", *saved)
    assert data.ids == ["007", "b"]
    assert data.vectors.tolist() == [[0.5, 1.25], [-2, 3]]
    assert data.demand.tolist() == [1500, 0]
    assert data.metadata == [
        {"name": "Café", "price": 1234.5, "stocked": True},
        {"name": "Sofa, red", "price": 20, "stocked": False},
    ]


@pytest.mark.parametrize(
    ("file", "content", "flags"),
    [
        ("SHOP [1].CSV", CLEAN, []),
        ("shop.csv.gz", gzip.compress(CLEAN.encode(), mtime=0), []),
        ("shop.dat", CLEAN, ["--format=csv"]),
    ],
    ids=["capitals", "gzip", "flag"],
)
def test_file_names(add, file, content, flags):
    assert add(file, content, *flags).ids == ["007", "b"]


REFUSED = {
    ' line 5 (id "c"): the vector has 3 values, the rows before it have 2': [
        f'{HEADER}\n{FIRST.replace("Café", chr(34) + "a" + chr(10) + chr(34))}c,,,,1,"[1,2,3]"'
    ],
    ' line 4 (id "007"): line 2 has the same id': [f"{HEADER}{FIRST}\n{FIRST}"],
    ' line 3 (id "b"): the vector holds NaN': [with_vectors("1 2", "nan 2")],
    ' line 3 (id "b"): value 2 of the vector is "x", not a number': [with_vectors("1 2", "1 x")],
    ' line 3 (id "b"): the vector is missing': [with_vectors("1 2", "")],
    ' line 2 (id "007"): the vector was cut short': [with_vectors("[1 ... 2]", "[1 ... 3]")],
    ' line 2 (id "007"): the vector has no closing bracket': [with_vectors("[1, 2", "[1, 3")],
    ' line 3 (id "b"): the demand is -1': [CLEAN.replace("false,0", "false,-1")],
    ' line 3 (id "b"): "demand" is empty, not a number': [CLEAN.replace("false,0", "false,")],
    ' line 3 (id "b"): "dim_1" is "#REF!", not a number': [WIDE.replace(";3;", ";#REF!;")],
    ' line 3: the id "4.00638E+12" looks rounded': [CLEAN.replace("\nb,", "\n4.00638E+12,")],
    " line 3: the id is empty": [CLEAN.replace("\nb,", "\n,")],
    " line 3: there are 7 cells, but line 1 has 6": [CLEAN.replace('"Sofa, red"', "Sofa, red")],
    " line 3: there are 2 cells, but line 1 has 6": [HEADER + FIRST + "b,Sof"],
    " line 3: the double quotes do not pair up": [CLEAN.replace('3]"', "3]")],
    " line 2: this is not UTF-8 text. Name the encoding with --encoding": [CLEAN.encode("cp1252")],
    " line 1: this is not UTF-8 text": [CLEAN.encode("utf-16")],
    ' line 5 (id "Total"): this is a row of totals': ["id,0,1\na,1,2\nb,3,4\nc,1,1\nTotal,5,7"],
    ' line 2 (id "a"): "demand" is "1.500", which can be read in two ways': [
        "id;demand;vector\na;1.500;1 2"
    ],
    ' line 2 (id "a"): "sizes" is "38,40", which can be read in two ways': [
        'id,sizes,vector\na,"38,40",1 2'
    ],
    ' line 2 (id "a"): the vector "1,5" may be one number or two': ["id;vector\na;1,5"],
    ": --model has nothing to embed": [CLEAN, "--model=m"],
    ': two columns are named "name"': [CLEAN.replace("price", "name")],
    ': "embedding", "vector" could each be meant': [CLEAN.replace("price", "embedding")],
    ': no column is named "id". Add --id "product_id"': ["product_" + CLEAN],
    ': --id names "sku", but the columns are "id", "name"': [CLEAN, "--id=sku"],
    ': --vector "d*" also matches "discount"': ["id,d0,d1,discount\na,1,2,3", "--vector=d*"],
    ": there are no items in it": [HEADER],
    ": the file is empty": [""],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_place_and_the_cause(refusal, message):
    assert refusal("shop.csv", *REFUSED[message]).startswith("shop.csv" + message)


@pytest.mark.parametrize("title", ["Stock\n\n", "Stock,,,,,\n,,,,,\n", "# a\n# b\n", "sep=,\n\n"])
@pytest.mark.parametrize("flags", [[], ["--no-vectors"]])
def test_a_title_is_never_taken_for_the_header(refusal, title, flags):
    assert refusal("shop.csv", title + CLEAN, *flags).endswith("add --skip 2")


def test_numbers_become_dimensions_only_when_named(add, refusal):
    assert '--vector "x0..x1"' in refusal("shop.csv", "id,price,x0,x1\na,9,1,2\n")
    data = add("shop.csv", None, "--vector", "x0..x1")
    assert (data.vectors.tolist(), data.metadata) == ([[1, 2]], [{"price": 9}])
    assert add("shop.csv", None, "--vector=price").vectors.tolist() == [[9]]
    assert add("shop.csv", None, "--no-vectors").catalog.geometry == "none"


def test_an_item_is_not_taken_for_a_total(add):
    rows = "a,1,1,0\nb,1,2,0\nTotal Recall,1,5,0\n"
    assert len(add("films.csv", "id,total_sales,dim_0,dim_1\n" + rows).ids) == 3


def test_pictures_are_not_embedded_while_the_file_seems_to_have_vectors(refusal):
    shop = f'id,photo,clip\na,a.png,"{[0.5] * 16}"\n'
    assert '--vector "clip"' in refusal("shop.csv", shop, "--image=photo")


def test_a_file_without_a_header(add, refusal):
    assert "--no-header" in refusal("points.tsv", "0.5\t1.5\n2\t3\n")
    data = add("points.tsv", None, "--no-header", "--vector=c1..c2")
    assert (data.ids, data.vectors.tolist()) == (["0", "1"], [[0.5, 1.5], [2, 3]])


@pytest.mark.parametrize(
    ("cells", "flags", "values"),
    [
        (["01234", "56789"], [], ["01234", "56789"]),
        (["+4420", "+4421"], [], ["+4420", "+4421"]),
        (["12345678901234567890", "1"], [], ["12345678901234567890", "1"]),
        (["1.125", "1e3"], [], [1.125, 1000.0]),
        (["12", "n/a"], [], [12, None]),
        (["12", "#DIV/0!"], [], [12, None]),
        (["NA", "US"], [], ["NA", "US"]),
        (["12", "12 kg"], [], ["12", "12 kg"]),
        (["01/02/2024", ""], [], ["01/02/2024", None]),
        (['"[""a""]"', "[]"], [], [["a"], []]),
        (["['a']", "[]"], [], [["a"], []]),
        (["['a' 'b']", "[]"], [], ["['a' 'b']", "[]"]),
        (["'tis", "'=1+1"], [], ["'tis", "=1+1"]),
        (["1.10", "1.2"], ["--as-text=x"], ["1.10", "1.2"]),
        (['"1,500"', "2"], ["--decimal=comma"], [1.5, 2]),
        (['"1,500"', "2"], ["--decimal=point"], [1500, 2]),
        (['"38,40"', "2"], ["--decimal=point"], ["38,40", "2"]),
        (["secret", "secret"], ["--ignore=x"], [None, None]),
    ],
)
def test_what_a_column_of_metadata_holds(add, cells, flags, values):
    data = add("shop.csv", f"id,x,vector\na,{cells[0]},1 2\nb,{cells[1]},3 4\n", *flags)
    assert repr([fields.get("x") for fields in data.metadata]) == repr(values)


def test_it_says_what_it_read(warmer, name, tmp_path):
    rows = "".join(f"{n},i{n},{price},1 {n}\n" for n, price in enumerate(["1", "2", "ca. 3"]))
    (tmp_path / "shop.csv").write_text(",id,price,vector\n" + rows)
    assert warmer("add", name, "shop.csv", "--label=id").splitlines() == [
        "Read 3 items from shop.csv.",
        '  id         "id"',
        '  vector     2 dimensions, from "vector"',
        '  metadata   "price" (text: line 4 has "ca. 3"), "label" (text)',
        '  left out   "" (a data frame\'s index)',
        f"{name} is ready: 3 items, 2 dimensions, euclidean.",
    ]


def test_the_label_and_the_picture(add, refusal):
    clash = "id,label,title,photo,vector\na,7,1984,a.png,1 2\n"
    assert '--label "title" and another column' in refusal("shop.csv", clash, "--label=title")
    data = add("shop.csv", None, "--label=title", "--image=photo", "--ignore=label,photo")
    assert data.metadata == [{"title": "1984", "label": "1984", "image": "a.png"}]
