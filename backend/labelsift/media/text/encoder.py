"""The pretrained encoders of whole texts."""

from functools import cached_property
from pathlib import Path
from typing import Any

from labelsift.core import digest
from labelsift.networks import PretrainedEncoder
from labelsift.networks.hub import json_in
from labelsift.networks.identity import content_of
from labelsift.networks.phrases import Phrases

MAX_TOKENS = 512
_PLAIN_POOLINGS = ("mean", ["pooling_mode_mean_tokens"], ["pooling_mode_cls_token"])
# The English default is read to `MAX_TOKENS` and not to its own 256, as all that was stored of it was. It is known by
# its shape, which its exports and fine-tuned copies keep.
_DEFAULT = {
    "max_seq_length": 256,
    "model_type": "bert",
    "hidden_size": 384,
    "num_hidden_layers": 6,
    "vocab_size": 30522,
}


class TextEncoder(PretrainedEncoder):
    """sentence-transformers loads it, unless it asks for no more than the mean or the first token.

    That is how release 0.1.0 read every encoder. It gives the same vectors there, and spares two seconds of imports.
    """

    @cached_property
    def amendment(self) -> str:
        steps = steps_of(self.folder)
        if self.basic or not steps or _is_plain(self.folder, steps):
            return ""
        return f" {digest([(name, content_of(path)) for name, path in steps[1:] if path.is_dir()])}"

    def build(self) -> Any:
        if not self.amendment:
            return super().build()
        from labelsift.media.text.sentence_network import SentenceNetwork

        return SentenceNetwork(self.folder, self.device, self.size)

    @property
    def phrases(self) -> Phrases:
        return Phrases(f"phrases 1 {self.identity}", lambda texts: self(texts)["embeddings"])


def steps_of(folder: Path) -> list[tuple[str, Path]]:
    """The modules of a sentence-transformers model, such as `Pooling`, with their folders."""
    return [(one["type"].rpartition(".")[2], folder / one["path"]) for one in json_in(folder / "modules.json")]


def takes_first_token(folder: Path) -> bool:
    return bool(json_in(folder / "1_Pooling/config.json").get("pooling_mode_cls_token"))


def _is_plain(folder: Path, steps: list[tuple[str, Path]]) -> bool:
    if any(name == "Dense" and not path.is_dir() for name, path in steps):  # as in a copy that release 0.1.0 made
        return True
    pooling, general = json_in(folder / "1_Pooling/config.json"), json_in(folder / "config_sentence_transformers.json")
    flagged = [key for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    said = json_in(folder / "config.json") | json_in(folder / "sentence_bert_config.json")
    others = said.get("max_position_embeddings"), json_in(folder / "tokenizer_config.json").get("model_max_length")
    is_shorter = (said.get("max_seq_length") or MAX_TOKENS) < min(filter(None, (*others, MAX_TOKENS)))
    return (
        [name for name, _ in steps] in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and (pooling.get("pooling_mode") or flagged) in _PLAIN_POOLINGS
        and not (general.get("default_prompt_name") or general.get("truncate_dim") or said.get("do_lower_case"))
        and (not is_shorter or _DEFAULT.items() <= said.items())
    )
