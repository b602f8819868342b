import numpy as np

import labelsift
from labelsift import Data
from labelsift.outputs import Outputs
from tests.support import samples


def test_edges_are_searched_again_at_another_thumbnail_size(monkeypatch):
    asked, recall = [], Outputs.recall

    def watched(self, name, settings, *more, **named):
        asked.append((name, settings, self.basis.fit.thumbnails.shape[1:]))
        return recall(self, name, settings, *more, **named)

    monkeypatch.setattr(Outputs, "recall", watched)
    images, labels = samples.digit_arrays(230)
    options = {"encoder": "gradients", "ssim.enabled": False, "autoencoder.enabled": False}
    labeled = Data(images=np.asarray(images[:220]), labels=labels[:220])
    labelsift.rank(Data(images=images[220:]), labeled=labeled, selector="random", options=options)
    [(settings, size)] = {(settings, size) for name, settings, size in asked if name == "edges"}
    assert settings == size
