"""Which columns of a table, and which files of a folder, are a task's inputs."""

import csv
import json
import zipfile
from pathlib import Path

import pytest

from labelsift import Data, InputError
from labelsift_connectors.errors import UnreadableError
from labelsift_connectors.files import Columns, read_data
from labelsift_connectors.label_studio.inputs import Input

ROWS = 16
ONE = [f"the first thing said, number {n}" for n in range(ROWS)]
TWO = [f"and the second thing, number {n}" for n in range(ROWS)]
LABELS = ["yes", "no"] * (ROWS // 2)
PNGS, WAVS = ([f"files/{n}.{suffix}" for n in range(ROWS)] for suffix in ("png", "WAV"))


def table(folder, columns, **options):
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return read_data(folder / "a.csv", Columns(**options))


def inputs(data):
    return dict(zip(data.origin.taken["input"], data.medium_names, strict=True))


@pytest.mark.parametrize("pool", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ("sentence1", "sentence2"),
        ("premise", "hypothesis"),
        ("query_text", "passage"),
        ("question", "answer"),
        ("title", "text"),
        ("left", "right"),
        ("text_a", "text_b"),
        ("frage1", "frage2"),
    ],
    ids="+".join,
)
def test_texts_that_plainly_go_together_are_joined(tmp_path, names, pool):
    columns = {"idx": range(ROWS), names[0]: ONE, names[1]: ["", *TWO[1:]]} | ({} if pool else {"label": LABELS})
    data = table(tmp_path, columns, pool=pool)
    assert [data.raw(0), data.raw(1)] == [(ONE[0], ""), (ONE[1], TWO[1])]
    assert f"each task is `{names[0]}` and `{names[1]}` together" in " ".join(data.notes)


@pytest.mark.parametrize("names", [("premise", "hypothesis"), ("query_text", "passage"), ("text9", "text10")])
def test_a_pair_keeps_its_order_whatever_that_of_the_columns(tmp_path, names):
    assert table(tmp_path, {"label": LABELS, names[1]: TWO, names[0]: ONE}).raw(0) == (ONE[0], TWO[0])


def test_an_empty_half_of_a_pair_is_named(tmp_path):
    with pytest.raises(InputError, match=r"The column query of \S+ is empty"):
        table(tmp_path, {"query": [""] * ROWS, "passage": TWO, "label": LABELS})


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"image": PNGS, "caption": ONE}, {"image": "image", "caption": "text"}),
        ({"left": PNGS, "right": PNGS[::-1]}, {"left": "image", "right": "image"}),
        ({"filename": WAVS, "fold": range(ROWS)}, {"filename": "audio"}),
        ({"clip": WAVS, "seconds": range(ROWS)}, {"clip": "audio"}),
        ({"video": [f"https://example.com/{n}" for n in range(ROWS)]}, {"video": "video"}),
        ({"text": ONE, "file": [f"{n}.pdf" for n in range(ROWS)]}, {"text": "text"}),
        ({"text": ONE, "subject": ["art", "home economics"] * 8, "query": ["none"] * ROWS}, {"text": "text"}),
        (
            {"text": ONE, "label_text": TWO, "description": [f"it is plainly a {one}" for one in LABELS]},
            {"text": "text"},
        ),
        ({"premise": ONE, "hypothesis": TWO, "relatedness": range(ROWS)}, {"premise": "text", "hypothesis": "text"}),
        ({"text": [f"shop{n}.com.au" for n in range(ROWS)]}, {"text": "text"}),
        ({"question": ONE, "context": TWO}, {"question": "text", "context": "text"}),
        ({"text": [f"<p>{one}</p>" for one in ONE]}, {"text": "text"}),
        ({"text": [f"https://example.com/{n}.html" for n in range(ROWS)]}, {"text": "text"}),
    ],
    ids=lambda value: "+".join(value),
)
def test_which_columns_are_inputs(tmp_path, columns, expected):
    data = table(tmp_path, columns | {"label": LABELS})
    assert (inputs(data), data.labels, data.kind) == (expected, LABELS, None)
    assert "we do not read" not in " ".join(data.notes)


def test_answers_and_numbers_keep_their_own_readings(tmp_path):
    asked = table(tmp_path, {"title": TWO, "context": ONE, "question": TWO, "answer": ["first thing"] * ROWS})
    assert (asked.kind, asked.texts, asked.questions) == ("answers", ONE, TWO)
    numbers = table(tmp_path, {"left": LABELS, "right": LABELS[::-1], "audio": range(ROWS), "target": range(ROWS)})
    assert numbers.records[0] == {"left": "yes", "right": "no", "audio": 0}


def test_other_prose_is_named_and_refused_if_tasks_would_pass_for_copies(tmp_path):
    data = table(tmp_path, {"text": ONE, "notes": TWO, "label": LABELS})
    assert data.texts == ONE
    assert "we do not read `notes`" in " ".join(data.notes)
    with pytest.raises(InputError, match="content_column=text,candidate"):
        table(tmp_path, {"text": ONE[:4] * 4, "candidate": TWO, "label": LABELS})


def test_columns_and_media_as_the_user_names_them(tmp_path):
    columns = {"Name, in full": ONE, "name": TWO, "page": ONE, "label": LABELS}
    assert table(tmp_path, columns, content="Name, in full").texts == ONE
    named = table(tmp_path, columns, content="page:html, name, in full,name")
    assert list(inputs(named).items()) == [("page", "html"), ("name,_in_full", "text"), ("name", "text")]
    with pytest.raises(InputError, match="no column pgae"):
        table(tmp_path, columns, content="name,pgae")


def test_a_file_gives_the_inputs_that_a_project_wants(tmp_path):
    wanted = (Input("html", "Page"), Input("text", "who", template="By $who"), Input("text", "meta.note"))
    columns = {"meta": [json.dumps({"note": one}) for one in TWO], "who": LABELS, "page": ONE, "text": ONE}
    data = table(tmp_path, columns, wanted=wanted)
    assert (data.medium_names, data.raw(0)[::2]) == (("html", "text", "text"), (ONE[0], TWO[0]))
    with pytest.raises(InputError, match="no column Page"):
        table(tmp_path, {"who": ONE}, wanted=wanted)


@pytest.mark.parametrize("flat", [False, True])
def test_an_export_with_several_fields_and_controls(tmp_path, flat):
    def read(names, **options):
        tasks = []
        for n, label in enumerate(LABELS):
            data, said = dict(zip(names, (ONE[n], TWO[n]), strict=True)), {"match": label, "tone": f"not {label}"}
            result = [{"from_name": name, "value": {"choices": [one]}} for name, one in said.items()]
            own = dict.fromkeys(("annotator", "annotation_id", "created_at", "updated_at", "lead_time"), n + 1)
            tasks.append(data | {"id": n} | said | own if flat else {"data": data, "annotations": [{"result": result}]})
        (tmp_path / "a.json").write_text(json.dumps(tasks))
        return read_data(tmp_path / "a.json", Columns(label="match", **options))

    for data in (read(("question", "answer")), read(("question", "context")), read("ab", content="a,b")):
        assert (data.raw(0), data.labels) == ((ONE[0], TWO[0]), LABELS)
    with pytest.raises(InputError, match="content_column=a,b"):
        read("ab")


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("suffix", "medium"),
    [("ogg", "audio"), ("mp4", "video"), ("pdf", "pdf"), ("html", "html"), ("txt", "text"), ("csv", "series")],
)
def test_a_folder_holds_the_medium_of_most_of_its_files(tmp_path, suffix, medium, zipped):
    tasks = sorted(f"set/{label}/{n}.{suffix.upper() if n else suffix}" for n, label in enumerate(LABELS))
    strays = ["set/CREDITS.txt", "set/metadata.csv", "set/yes/cover.jpg"]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in (*tasks, *strays, "set/.DS_Store", f"__MACOSX/set/no/._1.{suffix}"):
            archive.writestr(name, name)
        archive.extractall(tmp_path / "a")
    data = read_data(tmp_path / ("a.zip" if zipped else "a"))
    assert (data.medium, data.ids, data.class_names) == (medium, tasks, ["no", "yes"])
    assert data.raw(0) == (tasks[0] if medium in ("text", "html") else tasks[0].encode())
    assert f"Left out: {', '.join(strays)}." in " ".join(data.notes)


def test_a_folder_of_tables_is_no_set_of_tasks(tmp_path):
    for name in ("train.csv", "test.csv", "README.md", "notes.txt"):
        (tmp_path / name).write_text("text\nwords\n")
    with pytest.raises(InputError, match="give that file itself"):
        read_data(tmp_path)


def test_inputs_as_a_program_gives_them(tmp_path):
    (sound := tmp_path / "a.wav").write_bytes(b"sound")
    for given in ([(sound, "words")], [{"a": str(sound), "b": "words"}], {"a": [sound], "b": ["words"]}):
        data = Data(inputs=given)
        assert (data.medium_names, data.raw(0)) == (("audio", "text"), (b"sound", "words"))
    assert Data(texts=[("a.png", None)]).raw(0) == ("a.png", "")
    assert Data(inputs=[b"%PDF"], media=["pdf"]).raw(0) == b"%PDF"
    assert Data(inputs=["data:application/pdf;base64,JVBERg=="]).raw(0) == b"%PDF"
    assert Data(inputs=["DATA:application/pdf;BASE64,JVBERg"]).raw(0) == b"%PDF"
    with pytest.raises(InputError, match="Nothing is fetched"):
        Data(inputs=["s3://calls/a.wav"]).raw(0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"inputs": [("a", "b"), ("c",)]}, "Task 1 .* other inputs"),
        ({"inputs": {"a": ["x"], "b": ["y", "z"]}}, "1 a, 2 b"),
        ({"inputs": {"a": "x", "b": "y"}}, "a tuple or a dict for each task"),
        ({"inputs": [b"bytes"]}, "media="),
        ({"inputs": [Path("a.xyz")]}, "media="),
        ({"inputs": ["a"], "media": ["sound"]}, "one of these"),
        ({"inputs": ["a"], "texts": ["a"]}, "one of images"),
    ],
)
def test_inputs_that_cannot_be_used(given, message):
    with pytest.raises(InputError, match=message):
        Data(**given)


@pytest.mark.parametrize(
    "columns",
    [
        {"text": ONE[:4] * 4, "aspect": sorted(["food", "price", "service", "view"] * 4)},
        {"text": ONE, "remark": [*TWO[:3], *[""] * (ROWS - 3)]},
    ],
)
def test_a_short_or_sparse_column_that_may_matter_is_named(tmp_path, columns):
    assert f"we do not read `{list(columns)[1]}`" in table(tmp_path, columns | {"label": LABELS}).notes[0]


@pytest.mark.parametrize("form", ["http://shop{}.com.au", "shop{}.com.au", "u{}@firm.id.au", "see the attached {}.pdf"])
def test_texts_that_end_like_files_stay_texts(tmp_path, form):
    cells = list(map(form.format, range(ROWS)))
    assert table(tmp_path, {"item": cells, "label": LABELS}).texts == cells


def test_nothing_is_joined_for_a_file_that_goes_with_single_texts(tmp_path):
    wanted = table(tmp_path, {"sentence": ONE, "label": LABELS}).wanted
    pool = table(tmp_path, {"title": TWO, "text": ONE}, wanted=wanted, pool=True)
    assert (pool.texts, "we do not read `title`" in pool.notes[0]) == (ONE, True)


def test_a_blank_or_faulty_record_costs_only_its_task():
    data = Data(inputs={"t": ONE[:3], "d": [None, '{"a": 1}', "no JSON"]}, media=["text", "record"])
    assert [data.raw(0), data.raw(1)] == [(ONE[0], None), (ONE[1], '{"a": 1.0}')]
    with pytest.raises(UnreadableError, match="neither a dict"):
        data.raw(2)
