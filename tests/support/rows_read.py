"""Which tasks a model reads while it trains."""

import pytest

from labelsift.media import Corpus


def trained_and_read(project):
    """What `project.trained` gives, and the rows whose embeddings it asked for."""
    project.encoded()
    read, embeddings = set(), Corpus.embeddings
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Corpus, "embeddings", lambda own, rows, *more: read.update(rows) or embeddings(own, rows, *more))
        return project.trained(), read
