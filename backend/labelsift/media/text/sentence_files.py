"""What the files of a sentence-transformers model say, as far as that must be known without loading it."""

from pathlib import Path

from labelsift.networks.hub import json_in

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


def steps_of(folder: Path) -> list[tuple[str, Path]]:
    """The modules of a sentence-transformers model, such as `Pooling`, with their folders."""
    return [(one["type"].rpartition(".")[2], folder / one["path"]) for one in json_in(folder / "modules.json")]


def takes_first_token(folder: Path) -> bool:
    return bool(json_in(folder / "1_Pooling/config.json").get("pooling_mode_cls_token"))


def is_plain(folder: Path, steps: list[tuple[str, Path]]) -> bool:
    """Whether it asks for no more than the mean or the first token."""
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
