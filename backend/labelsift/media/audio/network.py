"""Sounds as the input of encoders: Whisper, and others that take what their feature extractor gives."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from torch.nn.functional import gelu, layer_norm, normalize
from torch.utils.checkpoint import checkpoint

from labelsift.core import Array, InputError
from labelsift.decoders.contents import RATE, Sound, spread
from labelsift.networks.encoder_network import Network
from labelsift.networks.pretrained import from_folder

LONGEST, SHORTEST = 10.2 * RATE, RATE // 4  # of a piece. The first leaves room for what codecs add to ten seconds
LAYERS = 7


class SoundNetwork(Network):
    """Early layers tell noises apart and late ones words, so several are joined, each with the same weight."""

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__(folder, device, size)
        if self.tower.main_input_name not in ("input_features", "input_values"):
            raise InputError(f"The model in {folder} does not encode sounds. Set another `encoder`.")
        self.extractor = from_folder(transformers.AutoFeatureExtractor, folder)
        if self.extractor.sampling_rate != RATE:
            raise InputError(f"The model in {folder} is not made for sound at 16 kHz. Set another `encoder`.")
        self.tower.config.layerdrop = 0.0  # while fine-tuning, too, every layer is read

    def batches(self, items: Sequence[Sound]) -> list[list[int]]:
        """Padding would change what a short sound gives, so each goes alone."""
        return [[row] for row in range(len(items))]

    def _outputs(self, batch: Sequence[Sound]) -> dict[str, torch.Tensor]:
        return {"embeddings": torch.stack([self._embedding(sound.samples.astype(np.float32)) for sound in batch])}

    def _embedding(self, samples: Array) -> torch.Tensor:
        samples = np.pad(samples, (0, max(SHORTEST - len(samples), 0)))
        pieces = np.array_split(samples, math.ceil(len(samples) / LONGEST))
        if torch.is_grad_enabled():  # the activations of a batch of long sounds would not fit in memory
            here = torch.empty(0, device=self.device)  # dropout is replayed only on the devices of its arguments
            pooled = [
                checkpoint(lambda one, _: self._pooled(one), piece, here, use_reentrant=False) for piece in pieces
            ]
            return torch.stack(pooled).mean(0)
        return torch.stack([self._pooled(piece) for piece in pieces]).mean(0)

    def _pooled(self, piece: Array) -> torch.Tensor:
        """Each layer's mean over time, for what lasts, and its maximum, for what is brief."""
        states = self._whisper(piece) if self.body.config.model_type == "whisper" else self._states(piece)
        chosen = torch.cat([states[layer] for layer in spread(len(states), LAYERS)]).float()
        chosen = layer_norm(chosen, chosen.shape[-1:])
        return torch.cat([normalize(chosen.mean(1)), 2 * normalize(chosen.amax(1))]).flatten()

    def _states(self, piece: Array) -> Sequence[torch.Tensor]:
        inputs = self.extractor(piece, sampling_rate=RATE, return_tensors="pt").to(self.device)
        return list(self.tower(**inputs, output_hidden_states=True).hidden_states)

    def _whisper(self, piece: Array) -> Sequence[torch.Tensor]:
        """Its own `forward` insists on 30 seconds, and the padding would cost time and drown a short sound."""
        tower = self.tower
        bands = self.extractor(piece, sampling_rate=RATE, padding="longest", return_tensors="pt").input_features
        states = [gelu(tower.conv2(gelu(tower.conv1(bands.to(self.device))))).transpose(1, 2)]
        state = states[0] + tower.embed_positions.weight[: states[0].shape[1]]
        for layer in tower.layers:
            states.append(state := layer(state, None))
        return states
