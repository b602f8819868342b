"""What is read from sounds, videos and PDFs, and what is said of those that cannot be read."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from labelsift.core.errors import UnreadableError
from labelsift.decoders import capped
from labelsift.media import MEDIA
from tests.support.recordings import audio, locked_pdf, moving_square, pdf, tone, video, wav_header
from tests.support.samples import encoded
from tests.support.web import web_server

SOUNDS, VIDEOS, DOCUMENTS = (MEDIA[name]() for name in ("audio", "video", "pdf"))
RED = moving_square((255, 0, 0))
GARBAGE = np.random.default_rng(0).bytes(20_000)


def has_something(medium, file):
    return bool(medium.handling.check_features([medium.decode(file)])["traits"][0, 0])


def likeness(one, other):
    """Of their spectra, since some codecs delay the sound a little."""
    one, other = (abs(np.fft.rfft(samples[:16_000].astype(float), 16_000)) for samples in (one, other))
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


FORMS = {
    "8 kHz": lambda: audio(tone(440, rate=8000), 8000),
    "96 kHz floats": lambda: audio(tone(440, rate=96_000), 96_000, codec="pcm_f32le"),
    "telephone": lambda: audio(tone(440, rate=8000), 8000, codec="pcm_mulaw"),
    "stereo MP3": lambda: audio([tone(440, rate=44_100)] * 2, 44_100, "mp3"),
    "six channels": lambda: audio([tone(440, rate=48_000)] * 6, 48_000, "flac"),
    "opposed channels": lambda: audio([tone(440), -tone(440)]),
    "Ogg": lambda: audio(tone(440, rate=48_000), 48_000, "ogg"),
    "M4A": lambda: audio(tone(440, rate=22_050), 22_050, "ipod"),
    "a video": lambda: video(RED, tone(440)),
    "a header that claims hours": lambda: wav_header(16_000, 2**32 - 40) + (tone(440) * 2**15).astype("<i2").tobytes(),
    "cut short": lambda: audio(tone(440, 2), format="flac")[:-2000],
    "two files joined": lambda: audio(tone(440), format="mp3") + audio([tone(440, rate=32_000)] * 2, 32_000, "mp3"),
    "a title in Latin-1": lambda: audio(tone(440), title="Cafe").replace(b"Cafe", b"Caf\xe9"),
    "one NaN": lambda: audio(np.append(tone(440), np.nan), codec="pcm_f32le"),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_sound_is_the_same_in_any_form(name):
    sound = SOUNDS.decode(FORMS[name]())
    assert likeness(sound.samples, tone(440)) > 0.98
    assert sound.level > 0.2


def test_copies_have_one_key_whatever_their_tags():
    assert len({SOUNDS.decode(audio(tone(440), format=format)).key for format in ("wav", "flac")}) == 1
    assert len({SOUNDS.decode(audio(tone(440), format="mp3", title=title)).key for title in ("one", "other")}) == 1
    steady = {"codec": "mpeg4"}  # x264 does not always encode the same frames to the same bytes
    assert len({VIDEOS.decode(video(RED, **steady, **how)).key for how in ({"title": "one"}, {"format": "mov"})}) == 1
    assert VIDEOS.decode(video(RED, tone(440))).key != VIDEOS.decode(video(RED, tone(550))).key
    saved = [pdf("words", trailer=f"/Info<</ModDate(D:202{n})>>/ID[<0{n}><0{n}>]") for n in (1, 2)]
    assert len({DOCUMENTS.decode(file).key for file in saved}) == 1


def test_a_long_sound_is_sampled_to_its_end_and_keyed_whole():
    start = tone(440, 115, 4000)
    one, other = (SOUNDS.decode(audio(np.append(start, tone(pitch, 5, 4000)), 4000)) for pitch in (440, 550))
    assert len(one.samples) == 40 * 16_000
    assert likeness(other.samples[-16_000:], tone(550)) > 0.98
    start[10 * 4000] += 0.1  # between two excerpts
    assert SOUNDS.decode(audio(np.append(start, tone(440, 5, 4000)), 4000)).key != one.key


@pytest.mark.parametrize(
    ("format", "codec", "options", "side"),
    [
        ("mp4", "libx264", {"g": "25", "sc_threshold": "0"}, 32),
        ("webm", "libvpx", {}, 32),
        ("avi", "mpeg4", {}, 32),
        ("mpegts", "libx264", {}, 32),
        ("mp4", "libx264", {"g": "3", "preset": "ultrafast"}, 1024),
    ],
)
def test_frames_come_from_the_whole_length_of_a_video(format, codec, options, side):
    fading = [np.broadcast_to(np.uint8(2 * n), (side, side, 3)).copy() for n in range(100)]
    frames = VIDEOS.decode(video(fading, format=format, codec=codec, options=options)).frames
    assert [np.mean(frame) for frame in frames] == pytest.approx(np.linspace(0, 198, 8), abs=8)
    assert max(frames[0].size) <= 320


def test_pages_and_text_come_from_the_whole_length_of_a_document():
    texts = [f"page {n}" for n in range(100)]
    document = DOCUMENTS.decode(pdf(*texts))
    assert document.text.startswith("page 0\npage 3\n")
    assert document.text.endswith("page 99")
    assert document.pages[-1] == DOCUMENTS.decode(pdf("page 99")).pages[0]
    assert DOCUMENTS.decode(pdf(texts[0], "page X", *texts[2:])).key != document.key


def test_a_scan_has_only_its_look_and_a_huge_page_is_drawn_small():
    scan = DOCUMENTS.decode(encoded(Image.fromarray(RED[0]), "PDF"))
    assert (scan.text, scan.pages[0].getpixel((50, 256))[0] > 200) == ("", True)
    assert max(DOCUMENTS.decode(pdf("words", size=(10**8, 10**8))).pages[0].size) <= 513


def test_only_what_has_nothing_in_it_anywhere_counts_as_empty():
    hush, black = np.zeros(4000 * 120, np.float32), np.zeros((100, 32, 32, 3), np.uint8)
    dither = np.random.default_rng(0).integers(-1, 2, 16_000) / 2**15
    assert not any(has_something(SOUNDS, audio(samples, 4000)) for samples in (hush, dither, hush + 0.2))
    assert not has_something(VIDEOS, video(black, hush[:16_000]))
    assert not has_something(DOCUMENTS, pdf(*[""] * 10))
    hush[40_000:44_000], black[5:7] = tone(440, rate=4000) / 100, 200  # none is where a sample would fall
    assert likeness(np.trim_zeros(SOUNDS.decode(audio(hush, 4000)).samples), tone(440)) > 0.9
    assert has_something(SOUNDS, audio(hush, 4000))
    assert has_something(VIDEOS, video(black))
    assert has_something(VIDEOS, video(black[10:], tone(440)))
    white, photo = Image.new("RGB", (48, 48), "white"), Image.fromarray(RED[0])
    assert has_something(DOCUMENTS, encoded(white, "PDF", save_all=True, append_images=[photo, *[white] * 30]))


def with_claimed_size(side):
    with av.open(out := io.BytesIO(), "w", "matroska") as file:
        stream = file.add_stream("mjpeg", 1, width=16, height=16, pix_fmt="yuvj420p")
        packet = av.Packet(encoded(Image.new("RGB", (16, 16)), "JPEG").replace(b"\0\x10\0\x10", side.to_bytes(2) * 2))
        packet.stream, packet.pts = stream, 0
        file.mux(packet)
    return out.getvalue()


def encrypted():
    secret = {"encryption_scheme": "cenc-aes-ctr", "encryption_key": "1" * 32, "encryption_kid": "2" * 32}
    with av.open(io.BytesIO(video(RED))) as plain, av.open(out := io.BytesIO(), "w", "mp4", secret) as file:
        stream = file.add_stream_from_template(plain.streams[0])
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = stream
            file.mux(packet)
    return out.getvalue()


BAD = {
    "empty": (SOUNDS, lambda: b"", "empty"),
    "a sign-in page": (VIDEOS, lambda: b"<!DOCTYPE html><html>", "web page"),
    "garbage as sound": (SOUNDS, lambda: GARBAGE, "not in a format that we read"),
    "garbage as video": (VIDEOS, lambda: GARBAGE, "not in a format that we read"),
    "garbage as PDF": (DOCUMENTS, lambda: GARBAGE, "not a PDF"),
    "only a header": (SOUNDS, lambda: wav_header(16_000, 10**9), "no sound"),
    "hours of silence in a few bytes": (SOUNDS, lambda: wav_header(1, 40_000) + bytes(40_000), "longer than 2 hours"),
    "NaN": (SOUNDS, lambda: audio(np.full(16_000, np.nan), codec="pcm_f32le"), "not numbers"),
    "no sound": (SOUNDS, lambda: video(RED), "no sound"),
    "no picture": (VIDEOS, lambda: audio(tone(440), format="mp4"), "no picture"),
    "a video cut short": (VIDEOS, lambda: video(RED)[:1200], "damaged"),
    "hours of video": (VIDEOS, lambda: video(RED, fps="1/1000"), "longer than 2 hours"),
    "huge frames": (VIDEOS, lambda: with_claimed_size(15_000), "larger than 8K"),
    "an encrypted video": (VIDEOS, encrypted, "encrypted"),
    "a PDF cut short": (DOCUMENTS, lambda: pdf("words")[:150], "damaged"),
    "a password": (DOCUMENTS, locked_pdf, "needs a password"),
    "no pages": (DOCUMENTS, pdf, "no pages"),
    "100,000 pages": (DOCUMENTS, lambda: pdf(*[""] * 100_000), "more than 2,000 pages"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(name):
    medium, make, cause = BAD[name]
    file = make()
    with pytest.raises(UnreadableError, match=cause):
        medium.decode(file)


def test_a_file_past_the_limit_is_not_opened(monkeypatch):
    monkeypatch.setattr(capped, "MAX_BYTES", 2**20)
    with pytest.raises(UnreadableError, match="larger than 1 MB"):
        SOUNDS.decode(audio(tone(440, 40)))


def test_no_file_leads_to_another_file_or_address(tmp_path):
    (other := tmp_path / "other.ts").write_bytes(clip := video(RED, tone(440), "mpegts"))
    with web_server(lambda request: (200, {}, clip)) as (url, seen):
        lists = [
            form.format(target)
            for target in (f"{url}/other.ts", other, other.name)
            for form in (
                "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
                "ffconcat version 1.0\nfile '{}'\n",
                '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><BaseURL>{}</BaseURL></MPD>',
            )
        ]
        lists.append(f"v=0\nc=IN IP4 127.0.0.1\nm=audio {url.rpartition(':')[2]} RTP/AVP 0\n")
        for medium in (SOUNDS, VIDEOS):
            for text in lists:
                with pytest.raises(UnreadableError, match="not in a format that we read"):
                    medium.decode(text.encode())
        actions = f"/OpenAction<</S/URI/URI({url})/Next<</S/JavaScript/JS(app.launchURL('{url}');for(;;);)>>>>"
        assert DOCUMENTS.decode(pdf("words", catalogue=actions)).text == "words"
    assert not seen
