"""Which columns of a table the user's model reads."""

import pytest

from labelsift import options
from labelsift.offline.file_run import _with_the_same_inputs
from labelsift_connectors.files import read_data
from tests.support import samples


@pytest.mark.parametrize(("chosen", "read"), [({}, ("text", "text")), ({"model": "their/model"}, ("text",))])
def test_a_model_reads_only_the_usual_column_unless_asked(tmp_path, chosen, read):
    texts = [text for text, _ in samples.sentences(20)]
    rows = [f'"{title}","{text}"' for title, text in zip(texts[:10], texts[10:], strict=True)]
    (file := tmp_path / "pool.csv").write_text("\n".join(["title,text", *rows]))
    pool = _with_the_same_inputs({"pool": read_data(file)}, options.RankOptions(**chosen))["pool"]
    assert pool.medium_names == read
    assert list(pool.parts[-1].values) == texts[10:]
    assert ("your model reads only `text`" in pool.notes[0]) == bool(chosen)
