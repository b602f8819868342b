"""Run a user's Hugging Face object detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

from labelsift.compute.devices import out_of_memory
from labelsift.core import Array, Content, InputError, explain
from labelsift.networks.classifier import Classifier
from labelsift.store.arrays import ragged

WEAKEST, MOST = 0.02, 300  # detections that are kept of a picture


@dataclass(eq=False)
class ObjectDetector(Classifier):
    """It gets one picture at a time, since the padding in a batch would move a picture's boxes."""

    processor: Any = None

    @torch.no_grad()
    def run(self, contents: Sequence[Content], layers: tuple[str, ...]) -> dict[str, Array]:
        """`detections` are rows of the four edges, as a `Box` has them, then the output and the score."""
        if layers:
            raise InputError("A detector's layers are not watched. Leave out `layers`.")
        return {"detections": ragged(list(map(self._detections, contents)))}

    def _detections(self, picture: Content) -> Array:
        inputs = self.inputs([picture])
        try:
            [found] = self.processor.post_process_object_detection(self.body(**inputs), WEAKEST, [(1, 1)])
        except Exception as error:
            if out_of_memory(error):
                raise
            raise InputError(
                f"The detector failed on a picture ({explain(error)}). Check its preprocessor_config.json."
            ) from None
        rows = torch.column_stack([found["boxes"], found["labels"], found["scores"]]).float().cpu()
        rows = rows[rows.isfinite().all(1)]
        return rows[rows[:, 5].argsort(descending=True, stable=True)[:MOST]].numpy()

    def loss(self, picture: Content, edges: Array, outputs: Sequence[int]) -> torch.Tensor:
        """The model's own. It is run again for the gradient, so that a batch needs the memory of one picture."""
        low, high = torch.tensor(edges, dtype=torch.float32, device=self.device).split(2, dim=1)
        label = {
            "boxes": torch.cat([(low + high) / 2, high - low], 1),
            "class_labels": torch.tensor(outputs, dtype=torch.long, device=self.device),
        }
        loss: torch.Tensor = checkpoint(
            lambda inputs: self.body(**inputs, labels=[label]).loss, self.inputs([picture]), use_reentrant=False
        )
        return loss
