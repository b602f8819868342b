import labelsift
from labelsift.media import corpus
from tests.support import samples


def test_mapped_columns_give_the_same_ranking(monkeypatch):
    pool = labelsift.Data(images=samples.digit_arrays(80)[0])
    held = labelsift.rank(pool, options={"encoder": "gradients"})
    monkeypatch.setattr(corpus, "MAPPED", 0)
    monkeypatch.setattr(corpus, "BLOCK", 7)
    assert labelsift.rank(pool, options={"encoder": "gradients"}).lines == held.lines
