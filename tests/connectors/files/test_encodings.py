import pytest

from labelsift_connectors.errors import InputError
from labelsift_connectors.files import Data, read_data

TEXTS = ["não é ação", "±5° and ½ £", "Déjà “reçue” à 5 €"]


def table(texts):
    return "text\n" + "".join(f"{text}\n" for text in texts)


def texts_in(folder, data):
    (folder / "a.csv").write_bytes(data)
    return read_data(folder / "a.csv").texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("before", [0, 20_000])
def test_each_promised_encoding_is_read_exactly(tmp_path, caplog, encoding, before):
    texts = ["where is my card"] * before + TEXTS
    assert texts_in(tmp_path, table(texts).encode(encoding)) == texts
    assert bool(caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("data", "sample"),
    [(table(["привет"]).encode("cp1251"), "ïðèâåò"), (table(["café"]).encode() + b"bad \xff byte\n", "cafÃ©")],
    ids=["windows-1251", "one bad byte"],
)
def test_a_doubtful_reading_is_shown_to_the_user(tmp_path, caplog, data, sample):
    texts_in(tmp_path, data)
    assert sample in caplog.text
    assert "save it as UTF-8" in caplog.text


@pytest.mark.parametrize("text", ["\x1b[32mgreen\x1b[0m", "padded\0"])
def test_control_characters_are_named_as_a_cause(tmp_path, text):
    with pytest.raises(InputError, match="a NUL or many control characters"):
        texts_in(tmp_path, table([text]).encode())


@pytest.mark.parametrize("data", [table(["“quoted”"]).encode() + b"bad \xff byte\n", bytes(range(256))])
def test_bytes_that_fit_no_promised_encoding_are_refused(tmp_path, data):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        texts_in(tmp_path, data)


def test_a_passage_in_utf_16_is_read_as_such_beside_its_question():
    asked = [Data(texts=[text], questions=["Where?"]).raw(0) for text in ("Café", "Café".encode("utf-16"))]
    assert asked[0] == asked[1]
