"""Loading and running neural networks: pretrained encoders, and the user's own."""

from labelsift.networks.encoders import Encoder, Extractor, PretrainedEncoder, for_screen
from labelsift.networks.user_network import DropoutPasses, UserNetwork

__all__ = ["DropoutPasses", "Encoder", "Extractor", "PretrainedEncoder", "UserNetwork", "for_screen"]
