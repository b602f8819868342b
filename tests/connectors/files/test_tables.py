"""Workbooks, Parquet, and what people put around and into a table."""

import datetime
import io
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

from labelsift.pipeline.readable import readable
from labelsift_connectors.errors import InputError
from labelsift_connectors.files import Columns, addresses, listings, read_data
from labelsift_connectors.labels import as_boxes

ROWS = [["id", "text", "label"], ["007", "café", 1], [8, "NA", 0], [9, 12, None]]
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def workbook(file, merged=(), **sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c></c>" if value is None else f"<c><v>{value}</v></c>"

    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{OFFICE}/worksheet" Target="worksheets/{name}.xml"/>' for name in sheets
    )
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="a" Type="{OFFICE}/officeDocument" Target="xl/workbook.xml"/>'
            "</Relationships>",
        )
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            ranges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
            sheet = f"<worksheet><sheetData>{body}</sheetData><mergeCells>{ranges}</mergeCells></worksheet>"
            archive.writestr(f"xl/worksheets/{name}.xml", sheet)
    return file


def read(folder, text, name="a.csv", **columns):
    (folder / name).write_text(text)
    return read_data(folder / name, Columns(**columns))


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table(tmp_path, caplog):
    data = read_data(workbook(tmp_path / "a.xlsx", notes=[["Read me", "first"]], tickets=[["March"], [], *ROWS]))
    assert (data.ids, data.texts, data.labels) == (["007", "8", "9"], ["café", "NA", "12"], ["1", "0", None])
    assert (data.origin.taken["sheet"], caplog.text) == (["tickets"], "")
    assert len(read_data(workbook(tmp_path / "b.xlsx", train=ROWS, test=ROWS[:2]))) == 3
    assert "To read 'test', put it first" in caplog.text


def test_a_workbook_of_numbers(tmp_path):
    data = read_data(workbook(tmp_path / "a.xlsx", trips=[["km", "target"], [1.25, 3.5], [None, 4]]))
    assert (data.records, data.labels, data.kind) == ([{"km": 1.25}, {"km": None}], [3.5, 4], "numbers")


def test_parquet_from_pandas(tmp_path):
    day = datetime.date(2026, 1, 5)
    columns = {"km": [1.5, float("nan")], "day": [day, day], "target": [2.5, 3.0], "__index_level_0__": [4, 9]}
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    data = read_data(tmp_path / "a.parquet")
    assert [json.loads(data.raw(row)) for row in (0, 1)] == [{"km": km, "day": "2026-01-05"} for km in (1.5, None)]
    assert data.labels == [2.5, 3]


def test_parquet_from_hugging_face(tmp_path):
    def written(columns, **features):
        table = pyarrow.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})
        parquet.write_table(table, tmp_path / "a.parquet")
        return read_data(tmp_path / "a.parquet")

    pictures = [{"bytes": content, "path": None} for content in (b"one", b"two")]
    data = written({"image": pictures, "label": [1, -1]}, label={"names": ["cat", "dog"]})
    assert (data.raw(1), data.labels) == (b"two", ["dog", None])
    tagged = written(
        {"tokens": [["in", "Oslo"]], "ner_tags": [[0, 1]]}, ner_tags={"feature": {"names": ["O", "B-LOC"]}}
    )
    assert tagged.label_names() == ['[[3, 7, "LOC", "Oslo"]]']


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nkm,time,target\n1.5,day,3\n2,day,4\n3,day,5\n```\n",
        "km,time,target\nkm,,$\n1.5,day,3\n2,day,4\n3,day,5\n",
        "km,time,target\n[km],[-],-\n1.5,day,3\n2,day,4\n3,day,5\n",
        "km,time,target\n1.5 km,day,$3\n2 km,day,$4\n3km,day,$5\n",
        "Trip,,Price\nkm,time,target\n1.5,day,3\n2,day,4\n3,day,5\n",
        "km,time,target\n1.5,day.,3\n2,day,4\n3,\uff44\uff41\uff59,5\n",
        "km,time,target\n1.5,day,3\n2,day,4\n3,day,5\nTotal,,12\n",
    ],
)
def test_what_surrounds_a_table_is_no_task(tmp_path, text):
    data = read(tmp_path, text)
    assert (data.records, data.labels) == ([{"km": km, "time": "day"} for km in (1.5, 2, 3)], [3, 4, 5])


def test_names_of_groups_above_a_header_of_unknown_names(tmp_path):
    assert read(tmp_path, "Trip,,Price\nx,y,z\n1,2,3\n").records == [{"x": 1, "y": 2, "z": 3}]


def test_a_fence_around_json(tmp_path):
    assert read(tmp_path, '```json\n[{"text": "a ``` b"}]\n```\n', "a.json").texts == ["a ``` b"]


def test_a_row_that_is_left_out_is_named_and_one_like_it_stays(tmp_path, caplog):
    assert read(tmp_path, "text,label\nfine,NA\nbad,1\ngood,1\ntotal,0\n").texts == ["fine", "bad", "good", "total"]
    assert not caplog.text
    assert read(tmp_path, "text,label\n,-\nbad,1\ngood,0\n").texts == ["bad", "good"]
    assert "',-' is taken for units" in caplog.text


def test_mixed_units_are_refused(tmp_path):
    with pytest.raises(InputError, match="'300 m' is not a number"):
        read(tmp_path, "x,target\n1.5,3\n2.5,4\n3.5,4\n300 m,5\n")
    with pytest.raises(InputError, match="several units: km, m"):
        read(tmp_path, "x,target\n300 m,5\n" + "".join(f"{n} km,{n}\n" for n in range(20)))


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        (["food.", "food", "FOOD", "\uff46ood"], ["food"] * 4),
        (["cafe\u0301", "cafe\u0301", "Caf\u00e9"], ["caf\u00e9"] * 3),
        (["1.0", "0.0", "", "007"], ["1", "0", None, "007"]),
        (["A", "a", "\uff11", "1"], ["A", "a", "1", "1"]),
    ],
)
def test_one_class_however_it_is_typed(tmp_path, typed, labels):
    assert read(tmp_path, "text,label\n" + "".join(f"words,{name}\n" for name in typed)).labels == labels


def test_a_span_follows_its_words_in_an_edited_text(tmp_path, caplog):
    def spans(text, label):
        return read(tmp_path, json.dumps({"text": text, "label": label}), "a.json", kind="entities").label_names()

    oslo = [{"start": 8, "end": 12, "text": "Oslo", "label": "CITY"}]
    assert (spans("Oslo? <b>Oslo</b>", oslo), caplog.text) == (['[[9, 13, "CITY", "Oslo"]]'], "")
    accented = [{"start": 2, "end": 5, "text": "Zo\u00eb", "label": "WHO"}]
    assert (spans("a\u0300 Zoe\u0308", accented), caplog.text) == (['[[3, 7, "WHO", "Zoe\u0308"]]'], "")
    assert spans("Flew to Lima", oslo) == ['[[8, 12, "CITY", "Lima"]]']
    assert "quote words that their text lacks" in caplog.text
    with pytest.raises(InputError, match="does not suit"):
        spans("Flew to Lima", "16 degrees")


@pytest.mark.parametrize("given", ["photos", "files.csv", "uploads.csv"])
def test_threads_read_files_side_by_side(given, tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    for name in "ab":
        (tmp_path / "photos" / f"{name}.jpg").touch()
    (tmp_path / "files.csv").write_text("image\nphotos/a.jpg\nphotos/b.jpg\n")
    (tmp_path / "uploads.csv").write_text("image\n/data/upload/1/a.jpg\n/data/upload/1/b.jpg\n")
    both = threading.Barrier(2, timeout=10)

    def read(*_):
        return bytes([both.wait()])

    for module in (addresses, listings):
        monkeypatch.setattr(module, "read_file", read)
    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(read_data(tmp_path / given, fetch=read).raw, [0, 1])) == [b"\0", b"\1"]


def test_texts_at_addresses_and_the_sizes_of_cocos_pictures_are_fetched_side_by_side(tmp_path):
    both, picture = threading.Barrier(2, timeout=10), io.BytesIO()
    Image.new("RGB", (40, 20)).save(picture, "PNG")

    def fetch(task, address):
        both.wait()
        return picture.getvalue() if address.endswith(".png") else address.encode()

    (tmp_path / "texts.csv").write_text("text\n/data/upload/1/a.txt\n/data/upload/1/b.txt\n")
    assert len(set(readable(read_data(tmp_path / "texts.csv", fetch=fetch), "whole").keys)) == 2
    coco = {
        "images": [{"id": n, "file_name": f"/data/upload/1/{n}.png"} for n in (1, 2)],
        "annotations": [{"image_id": n, "category_id": 1, "bbox": [0, 0, 10, 10]} for n in (1, 2)],
        "categories": [{"id": 1, "name": "fish"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    assert [as_boxes(label)[0][:4] for label in read_data(tmp_path / "coco.json", fetch=fetch).label_names()] == [
        (0, 0, 0.25, 0.5)
    ] * 2


def test_texts_are_fetched_from_their_addresses(tmp_path):
    (tmp_path / "b.txt").write_text("beside the table")
    (tmp_path / "a.csv").write_text("id,text\n7,/data/upload/1/1a2b-note.txt\n8,b.txt\n")
    data = read_data(tmp_path / "a.csv", fetch=lambda task, address: f"{task} {address}".encode())
    assert [data.raw(0), data.raw(1)] == [b"7 /data/upload/1/1a2b-note.txt", b"beside the table"]
    with pytest.raises(InputError, match=r"addresses such as s3://calls/1\.bin"):
        read(tmp_path, "text\ns3://calls/1.bin\n")
    assert read(tmp_path, "text\nhttps://example.com/shop\n").texts == ["https://example.com/shop"]


def typed(tmp_path, text, **columns):
    (file := tmp_path / "typed.csv").write_text(text)
    return read_data(file, Columns(**columns))


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    rows = [["Intents"], ["intent", "text"], ["greet", "hi"], [None, "hello"], ["bye", "see you"], [None, "farewell"]]
    rows = [[None], *([None, *row] for row in [*rows, [None, "what now"]])]
    data = read_data(workbook(tmp_path / "a.xlsx", ["B2:C2", "B4:B5", "B6:B7"], one=rows))
    assert data.labels == ["greet", "greet", "bye", "bye", None]


@pytest.mark.parametrize(
    "text",
    [
        "| text | label |\n|---|:--:|\n|good film|pos|\n|bad film|neg|",
        "\ufefftext,label\ngood film,pos\n\ufefftext,label\nbad film,neg",
    ],
    ids=["Markdown", "joined files"],
)
def test_what_lies_between_rows_is_no_task(tmp_path, text):
    data = typed(tmp_path, text)
    assert (data.texts, data.labels) == (["good film", "bad film"], ["pos", "neg"])


def test_the_row_numbers_of_pandas_are_no_input(tmp_path):
    data = typed(tmp_path, "Unnamed: 0,size,target\n0,1.5,2.5\n1,3.5,4.5")
    assert data.records == [{"size": 1.5}, {"size": 3.5}]


def test_a_header_that_may_be_a_task_is_named(tmp_path, caplog):
    text = "tweet,airline,kind\nlate again,AA,complaint\nnice one,BA,comment\nbuy it now,UA,spam"
    assert typed(tmp_path, text, pool=True, content="tweet").texts == ["late again", "nice one", "buy it now"]
    assert not caplog.messages
    typed(tmp_path, text, pool=True)
    assert "'nice one,BA,comment' is taken for the header" in caplog.text


def test_quotes_are_text_in_a_tsv_that_quotes_nothing(tmp_path):
    texts = ['"Great" she said', '"I loved it', 'the screen is 15"', "fine"]
    data = typed(tmp_path, "text\tlabel\n" + "".join(f"{text}\tclass{n}\n" for n, text in enumerate(texts)))
    assert (data.texts, data.labels) == (texts, ["class0", "class1", "class2", "class3"])


def test_rows_that_a_quote_may_have_swallowed_are_named(tmp_path, caplog):
    assert typed(tmp_path, 'text\tlabel\n"say ""hi""\nto\nme"\tpos').texts == ['say "hi"\nto\nme']
    assert not caplog.messages
    typed(tmp_path, 'text,label\n"I loved it,pos\nawful,neg\nit is 15",neg\nfine,pos')
    assert "Lines 2 to 4" in caplog.text


def test_parquet_texts_that_are_stored_as_bytes_are_texts(tmp_path):
    parquet.write_table(pyarrow.table({"text": ["café".encode()], "label": [b"pos"]}), file := tmp_path / "a.parquet")
    data = read_data(file)
    assert (data.texts, data.labels) == (["café"], ["pos"])


def test_a_date_that_python_cannot_hold_is_named(tmp_path):
    table = pyarrow.table({"text": ["a"], "at": pyarrow.array([2**60], pyarrow.timestamp("ms"))})
    parquet.write_table(table, file := tmp_path / "a.parquet")
    with pytest.raises(InputError, match="a date outside"):
        read_data(file)


def test_a_quoted_tsv_keeps_its_tabs(tmp_path):
    data = typed(tmp_path, 'label\ttext\nx\t"def f():\n\treturn 1"\ny\t"say ""hi"""')
    assert data.texts == ["def f():\n\treturn 1", 'say "hi"']


@pytest.mark.parametrize(
    "text", ['id;text;label\n1; Ann went; [[0, 3, "PER"]]', 'id,text,label\n1, Ann went, "[[0, 3, ""PER""]]"']
)
def test_a_typists_spaces_move_no_span(tmp_path, text):
    data = typed(tmp_path, text)
    assert (data.texts, data.labels) == (["Ann went"], [[[0, 3, "PER"]]])


def test_a_class_with_the_name_of_a_column_leaves_the_header_alone(tmp_path):
    data = typed(tmp_path, "Project,Reviews\ntweet,label\ngood film,question\nbad film,comment", content="tweet")
    assert data.labels == ["question", "comment"]


def test_a_blank_id_is_not_given_that_of_another_row(tmp_path):
    (file := tmp_path / "pool.csv").write_text("id,text\n1,first\n,second\n7,third\n,fourth\n")
    assert read_data(file).ids == ["1", "row 1", "7", "3"]


def test_what_a_spreadsheet_adds_is_no_class(tmp_path):
    (file := tmp_path / "a.csv").write_text("text,label\nSoup,food\nRain,#N/A\nGoal,sport\nTotal,3\n")
    assert read_data(file).labels == ["food", None, "sport"]


@pytest.mark.parametrize(
    ("table", "note"),
    [
        ("id,text\n1.23457E+15,Soup\n1.23457E+15,Rain\n", "2 tasks have '1.23457E+15'. A spreadsheet may have rounded"),
        ("text,label,source,label_text\nSoup,a,human,a\nRain,b,model,b\n", "some labels are a model's (1)"),
    ],
)
def test_repeated_ids_and_a_models_labels_are_noted(tmp_path, table, note):
    (file := tmp_path / "a.csv").write_text(table)
    assert note in " ".join(read_data(file).notes)
