"""HTML is read as the text that it shows."""

import socket

import pytest

from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from labelsift.media.html import MAX_DEPTH, MAX_SIZE

PAGES = MEDIA["html"]()


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("<h1>Soup</h1><p>is <b>h</b>ot<br>today</p>", "Soup is hot today"),
        ("<table><tr><td>1<td>2</table><ul><li>a<li>b</ul>", "1 2 a b"),
        ("<head><title>no</title><style>p {}</style></head>yes<script>'<p>no'</script><!-- no -->", "yes"),
        ('<p hidden>no</p><p style="color: red; DISPLAY : none">no <b>no</b></p><template>no</template>yes', "yes"),
        ('<img alt="a cat"><input value="typed"><input type="hidden" value="no">', "a cat typed"),
        ("Fish &amp; chips&nbsp;&#8364;5, 1 < 2", "Fish & chips €5, 1 < 2"),
        ('<meta charset="latin-1">café 银行', "café 银行"),
        ("<html><body>one</body></html><p>two\x00 three", "one two three"),
        ("<div>" * 500 + "deep", "deep"),
        ("<p>line" * 3000, " ".join(["line"] * 3000)),
        ("", ""),
        ('<embed src="tune.mid" hidden="true"><p>First article', "First article"),
        ("long<wbr>" * 1200, "long" * 1200),
    ],
    ids=range(13),
)
def test_only_what_is_visible_is_read(markup, shown):
    assert PAGES.preview(PAGES.decode(markup)) == PAGES.decode(markup.encode()) == shown


def test_nothing_is_fetched(tmp_path):
    (file := tmp_path / "note.txt").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        page = PAGES.decode(
            f'<!DOCTYPE html SYSTEM "{url}" [<!ENTITY file SYSTEM "{file.as_uri()}">]>'
            f'<link rel="stylesheet" href="{url}">'
            f'<img src="{url}"><iframe src="{url}"></iframe><script src="{url}"></script><p>&file; seen</p>'
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert page.endswith("&file; seen")


def test_pages_are_copies_if_they_show_the_same_words_and_files():
    pages = [PAGES.decode(one) for one in ("<p>A cat</p>", "A <i>cat</i>", 'A cat<img src="1">', 'A cat<img src="2">')]
    keys, sketches = list(map(PAGES.key, pages)), PAGES.handling.check_features(pages)["sketches"]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3
    assert ((sketches[2] - sketches[3]) ** 2).sum() > 1


def test_a_page_of_only_a_picture_is_not_empty():
    pages = [PAGES.decode(one) for one in ('<img src="1">', "<p> </p><script>words</script>")]
    assert PAGES.handling.check_features(pages)["traits"][:, 0].tolist() == [1, 0]


def test_a_page_past_a_limit_is_refused():
    with pytest.raises(UnreadableError, match="nested more than 1,000 deep"):
        PAGES.decode("<div>" * (MAX_DEPTH + 1))
    with pytest.raises(UnreadableError, match="more than 10,000,000 characters"):
        PAGES.decode(" " * (MAX_SIZE + 1))
