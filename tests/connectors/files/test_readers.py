import gzip
import json
import zipfile

import numpy as np
import pytest

from labelsift import Data
from labelsift.core.errors import InputError
from labelsift_connectors.files import Columns, read_data
from labelsift_connectors.files import arrays as array_files
from tests.support import samples

CLEAN = 'id,text,label\n007,"café, please",NA\n08,two; three,None\n9,third,NA\n'
ROWS = [
    {"id": "007", "text": "café, please", "label": "NA"},
    {"id": "08", "text": "two; three", "label": "None"},
    {"id": 9, "text": "third", "label": "NA"},
]
FORMS = {
    "clean.csv": CLEAN.encode(),
    "bom-crlf.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "title.csv": ("Tickets, March\n\n" + CLEAN.replace("\n9", "\n,,\n\n9")).encode(),
    "semicolons.csv": ' ID ;Text;LABEL\n007;café, please; NA\n08;"two; three";None\n9;third;na \n'.encode(),
    "list.json": json.dumps(ROWS, indent=1).encode("utf-16"),
    "lines.jsonl.gz": gzip.compress("\n\n".join(map(json.dumps, ROWS)).encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_table_as_people_save_it(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name])
    data = read_data(tmp_path / name)
    assert (data.ids, data.texts, data.labels) == (
        ["007", "08", "9"],
        ["café, please", "two; three", "third"],
        ["NA", "None", "NA"],
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "no tasks"),
        ("a.csv", b"text,label\n", "no tasks"),
        ("a.csv", b"one,two\na,b\n", "content_column"),
        ("a.csv", b"text,label\nwell, maybe,yes\n", "Line 2"),
        ("a.csv", b'text,label\n"open,yes\nnext,no\n', "quote"),
        ("a.csv", b"text,Text\na,b\n", "two columns"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 3"),
        ("a.json", b"[" * 100_000, "nested"),
        ("a.json", b'[{"text": "a", "label": {"x": "y"}}]', "one class"),
        ("a.csv", b"x;y;label\n1,250;2;3\n", "decimals or thousands"),
        ("a.csv", b"x;y;label\n12.000;2;3\n", "decimals or thousands"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}', mtime=0)[:-6], "whole"),
        ("a.zip", b"not a zip", "whole"),
        ("a.npz", b"not a zip", "whole"),
        ("a.csv", b"x,target\n1.5,1\n2.5,2\nabout 3,3\n", "'about 3' is not a number"),
        ("a.xlsx", b"PK", "not a workbook"),
        ("a.parquet", b"PAR1", "not a whole Parquet"),
        ("a.pkl", b"x", "format"),
        ("a.csv", b"text,label\n,a\n,b\n", "text of .* is empty"),
        ("a.json", b'[{"x": 1.5}, {"x": 2.5}, {"x": "about 3"}]', "'about 3' is not a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / name)


def test_columns_of_other_names(tmp_path):
    (tmp_path / "a.csv").write_text("Ticket no,Question,Team\n5,Where is it?,Delivery\n")
    data = read_data(tmp_path / "a.csv", Columns("question", "Team", "ticket no"))
    assert (data.ids, data.texts, data.labels) == (["5"], ["Where is it?"], ["Delivery"])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"texts": np.array(["a", None])}, "pickled"),
        ({"probs": [[2.0, -1.0]]}, "softmax"),
        ({"probs": [[0.5, 0.5]], "activations": [[1.0], [2.0]]}, "1 probs, 2 activations"),
        ({"activations": [[1.0], [np.nan]]}, "Row 1"),
        ({"images": np.zeros((2, 4, 4))}, "uint8"),
        ({"x": [1]}, "must hold"),
    ],
)
def test_arrays_that_cannot_be_used(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / "a.npz")


def test_folders_zips_and_tables_of_images_rank_alike(product, tmp_path):
    files = {f"{label}/{n:02} scan.png": png for n, (png, label) in enumerate(samples.digits(30))}
    files |= {"0/broken.png": b"half", "9/z copy.png": files["0/00 scan.png"]}
    with zipfile.ZipFile("pool.zip", "w") as archive:
        for name, content in (files | {".DS_Store": b"x", "__MACOSX/0/._a.png": b"x", "notes.txt": b"x"}).items():
            (tmp_path / "pool" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "pool" / name).write_bytes(content)
            archive.writestr(name, content)
    (tmp_path / "pool/list.csv").write_text("id,image\n" + "".join(f"{name},{name}\n" for name in sorted(files)))
    folder, *others = (
        product.table("rank", source, "--set", "encoder=gradients") for source in ("pool", "pool.zip", "pool/list.csv")
    )
    assert others == [folder, folder]
    assert {line["id"] for line in folder} == set(files)
    assert [(line["id"], line["flag"]) for line in folder[-2:]] == [
        ("9/z copy.png", "duplicate"),
        ("0/broken.png", "unreadable"),
    ]
    assert read_data(tmp_path / "pool.zip").class_names == list("0123456789")

    (tmp_path / "pool/0/outside.csv").write_text("image\n00 scan.png\n../1/01 scan.png\n")
    product("rank", "pool/0/outside.csv", "--set", "encoder=gradients", "--out", "ranking.csv")
    assert "outside the table's folder" in (tmp_path / "ranking.csv").read_text()
    assert "one of the inputs" in product.refusal("rank", "pool.zip", "--out", "pool.zip")
    assert "does not exist" in product.refusal("rank", "nowhere.csv")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [(["['a', 'b']", "['b']"], None), (['{""choices"": [""a"", ""b""]}', "b"], None), (["a; b", "b"], "multi-label")],
)
def test_several_classes_in_a_cell(tmp_path, cells, kind):
    (tmp_path / "a.csv").write_text("text,topic\n" + "".join(f'words,"{cell}"\n' for cell in cells))
    assert read_data(tmp_path / "a.csv", Columns(label="topic", kind=kind)).label_names() == ['["a", "b"]', '["b"]']


def test_rows_of_zeros_and_ones():
    def names(rows):
        return Data(texts=["one", "two"], labels=np.array(rows), class_names="abc").label_names()

    assert names([[0, 1, 0], [0, 0, 1]]) == ["b", "c"]
    assert names([[1, 1, 0], [0, 0, 0]]) == ['["a", "b"]', "[]"]


def test_an_export_with_two_controls_keeps_them_apart(tmp_path):
    def task(**said):
        result = [{"from_name": name, "value": {"choices": [label]}} for name, label in said.items()]
        return {"data": {"text": "words"}, "annotations": [{"result": result}]}

    (tmp_path / "a.json").write_text(
        json.dumps([task(tone="calm", topic="food"), task(tone="angry"), task(topic="sport")])
    )
    assert read_data(tmp_path / "a.json", Columns(label="topic")).labels == ["food", None, "sport"]


def test_what_would_be_misread_without_a_word_is_refused(product, tmp_path):
    (tmp_path / "known.csv").write_text("x,y,target\n1,2,3\n4,5,6\n")
    (tmp_path / "pool.csv").write_text("x,z\n1,2\n")
    assert "lacks the fields y" in product.refusal("rank", "pool.csv", "--labeled", "known.csv")
    assert "no column result" in product.refusal("rank", "pool.csv", "--set", "output_field=result")
    (tmp_path / "texts.csv").write_text("text,label\nAnna saw Oslo,travel\n")
    assert "kind `entities`" in product.refusal(
        "rank", "texts.csv", "--labeled", "texts.csv", "--model", "dslim/bert-base-NER"
    )


def test_numbers_as_a_spreadsheet_saves_them(tmp_path):
    (tmp_path / "a.csv").write_text("id;x;target\n1;1.200,5;(3,5)\n2;#DIV/0!;4,25-\n3;7;1\nTotal;1.207,5;-6,75\n")
    data = read_data(tmp_path / "a.csv")
    assert (data.records, data.labels) == ([{"x": 1200.5}, {"x": None}, {"x": 7}], [-3.5, -4.25, 1])


@pytest.mark.parametrize(
    ("table", "x"),
    [
        ("x;target\n12.000;3,5\n", 12000),
        ("x;target\n12.000;3.5\n", 12),
        ("x,target\n12.000,3\n", 12),
        ("x;target\n1,250;0,5\n", 1.25),
    ],
)
def test_a_doubtful_mark_is_read_as_the_rest_of_the_table_uses_it(tmp_path, table, x):
    (tmp_path / "a.csv").write_text(table)
    assert read_data(tmp_path / "a.csv").records == [{"x": x}]


@pytest.mark.parametrize("title", ["Cases of March,,\n", "Cases of March\n\n", ""])
def test_a_title_above_a_header_of_unknown_names(tmp_path, title):
    (tmp_path / "a.csv").write_text(f"{title}x,y,z\n1,2,3\n")
    assert read_data(tmp_path / "a.csv").records == [{"x": 1, "y": 2, "z": 3}]


def test_a_row_that_looks_like_a_header_is_a_task(tmp_path):
    (tmp_path / "a.csv").write_text("text,topic\nhello,greeting\nreview,comment\n")
    assert read_data(tmp_path / "a.csv").texts == ["hello", "review"]


def test_letter_case_does_not_split_one_of_several_classes(tmp_path):
    (tmp_path / "a.csv").write_text("text,tags\none,Food; Sport\ntwo,food\nthree,Food\nfour,\n")
    names = read_data(tmp_path / "a.csv", Columns(kind="multi-label")).label_names()
    assert names == ['["Food", "Sport"]', '["Food"]', '["Food"]', None]


def test_an_npz_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(array_files, "MAX_BYTES", 2**20)
    np.savez_compressed(tmp_path / "a.npz", embeddings=np.zeros((2**10, 2**8)))
    with pytest.raises(InputError, match="unpacks to more than"):
        read_data(tmp_path / "a.npz")
