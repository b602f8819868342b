import numpy as np
import pytest

import labelsift
from labelsift.media import MEDIA, corpus
from tests.support import samples


def test_mapped_columns_give_the_same_ranking(monkeypatch):
    pool = labelsift.Data(images=samples.digit_arrays(80)[0])
    held = labelsift.rank(pool, options={"encoder": "gradients"})
    monkeypatch.setattr(corpus, "MAPPED", 0)
    monkeypatch.setattr(corpus, "BLOCK", 7)
    assert labelsift.rank(pool, options={"encoder": "gradients"}).lines == held.lines


def test_asking_for_an_array_that_does_not_exist_empties_no_cache(tmp_path):
    medium, pictures = MEDIA["image"](), [MEDIA["image"]().decode(png) for png, _ in samples.digits(3)]
    own = medium.corpus(list("abc"), pictures.__getitem__, medium.encoder("gradients", None, "cpu"), tmp_path)
    own.embeddings(np.arange(3))
    with pytest.raises(KeyError, match="misspelt"):
        own.read(own.encoder, "misspelt", np.arange(1))
    assert own.holds(own.encoder).all()
