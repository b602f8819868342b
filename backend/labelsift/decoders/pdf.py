"""Draw a few pages from the whole length of a PDF, and read its text. No script is run, and no link is followed."""

import re
from contextlib import closing
from typing import Any

import pypdfium2
from PIL import Image

from labelsift.core.digests import key_of
from labelsift.decoders.contents import Document, is_blank, spread
from labelsift_connectors.errors import UnreadableError

MAX_PAGES = 2000
DRAWN, READ = 6, 32  # pages
SIDE = 512
LETTERS = 10_000  # of each page
# When a file was saved, and the random name that it got then.
_STAMPS = re.compile(rb"/(?:CreationDate|ModDate) ?\(D:[-+'Z\d]{4,30}\)|/ID\s{0,9}\[[<>\s0-9A-Fa-f]{0,200}\]")
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)


def decode(raw: bytes) -> Document:
    with closing(_opened(raw)) as file:
        if len(file) > MAX_PAGES:
            raise UnreadableError(f"it has more than {MAX_PAGES:,} pages; split it into several tasks")
        file.init_forms()  # or what was filled in would not be drawn
        pages = [_drawn(file, number) for number in spread(len(file), DRAWN)]
        if len(file) > DRAWN and all(map(is_blank, pages)):
            others = (_drawn(file, number) for number in range(len(file)))
            pages[DRAWN // 2] = next((page for page in others if not is_blank(page)), pages[0])
        text = "\n".join(filter(None, (_text(file, number) for number in spread(len(file), READ))))
    return Document(key_of(_STAMPS.sub(b"", raw)), pages, text)


def _opened(raw: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(raw)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED and b"/Encrypt" in raw:  # the code may be left over from an earlier file
            raise UnreadableError("the PDF is encrypted and needs a password; give a copy without one") from None
        cause = "the PDF is damaged, or has no pages" if b"%PDF" in raw[:1024] else "the file is not a PDF"
        raise UnreadableError(cause) from None


def _drawn(file: Any, number: int) -> Image.Image:
    """At the same size, however large the page claims to be."""
    with closing(file[number]) as page:
        picture: Image.Image = page.render(scale=SIDE / max(page.get_size())).to_pil()
        return picture.convert("RGB")


def _text(file: Any, number: int) -> str:
    with closing(file[number]) as page, closing(page.get_textpage()) as text:
        return " ".join(text.get_text_range(0, min(text.count_chars(), LETTERS)).split())
