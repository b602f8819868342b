"""Loading and running neural networks: pretrained encoders, and the user's own."""

from labelsift.networks.encoders import PretrainedEncoder
from labelsift.networks.extractor import Encoder, Extractor
from labelsift.networks.user_network import DropoutPasses, UserNetwork

__all__ = ["DropoutPasses", "Encoder", "Extractor", "PretrainedEncoder", "UserNetwork"]
