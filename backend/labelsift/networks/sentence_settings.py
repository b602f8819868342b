"""What the files of a sentence-transformers model say of how texts become vectors."""

from dataclasses import dataclass, field
from pathlib import Path

from labelsift.core import InputError
from labelsift.networks.hub import json_in
from labelsift.networks.identity import content_of

MAX_TOKENS = 512
MODES = {  # in the order in which their vectors are joined, each with the flag that older files have for it
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
# The default encoder is read to `MAX_TOKENS` and not to its own 256, as all that was stored of it was. It is known by
# its shape, which its exports and fine-tuned copies keep.
_DEFAULT = {
    "max_seq_length": 256,
    "model_type": "bert",
    "hidden_size": 384,
    "num_hidden_layers": 6,
    "vocab_size": 30522,
}


@dataclass(frozen=True)
class Step:
    """One that follows pooling: `Dense` or `Normalize`."""

    name: str
    content: str
    folder: Path = field(repr=False)


@dataclass(frozen=True)
class SentenceSettings:
    modes: tuple[str, ...] = ("mean",)
    steps: tuple[Step, ...] = ()
    """Without a last `Normalize`, since vectors get unit length after they are centred."""
    prompt: str = ""
    pools_prompt: bool = True
    lower_case: bool = False
    limit: int = MAX_TOKENS
    width: int | None = None
    """The vector is cut to this many numbers."""


def basic_settings(folder: Path) -> SentenceSettings:
    """The first token or the mean, and nothing else: how models of release 0.1.0 read texts."""
    first = json_in(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
    return SentenceSettings(("cls" if first else "mean",))


def own_settings(folder: Path) -> SentenceSettings:
    """As `SentenceTransformer.encode` applies them."""
    modules = [(one["type"].rpartition(".")[2], folder / one["path"]) for one in json_in(folder / "modules.json")]
    if not modules:
        return basic_settings(folder)
    pooling = json_in(next((path for name, path in modules if name == "Pooling"), folder / "1_Pooling") / "config.json")
    flagged = [mode for mode, flag in MODES.items() if pooling.get(f"pooling_mode_{flag}")]
    modes = [named] if isinstance(named := pooling.get("pooling_mode") or flagged or "mean", str) else named
    known = {"Transformer", "Pooling", "Dense", "Normalize"}
    if unknown := [name for name, _ in modules if name not in known] + [mode for mode in modes if mode not in MODES]:
        raise InputError(
            f"The encoder in {folder} has a step that we cannot run ({unknown[0]}). Set another `encoder`."
        )

    dense = {path for name, path in modules if name == "Dense" and path.is_dir()}  # copies by 0.1.0 have none
    steps = [Step(name, content_of(path) if path in dense else "", path) for name, path in modules]
    steps = [step for step in steps if step.content or step.name == "Normalize"]
    while steps and steps[-1].name == "Normalize":
        steps.pop()
    general, own = (
        json_in(folder / f"{name}.json") for name in ("config_sentence_transformers", "sentence_bert_config")
    )
    prompt = (general.get("prompts") or {}).get(general.get("default_prompt_name")) or ""
    pools_prompt = not prompt or pooling.get("include_prompt", True)
    lower_case, width = bool(own.get("do_lower_case")), general.get("truncate_dim")
    return SentenceSettings(tuple(modes), tuple(steps), prompt, pools_prompt, lower_case, _limit(folder), width)


def _limit(folder: Path) -> int:
    """`MAX_TOKENS` unless `max_seq_length` is what cuts a text first."""
    said = json_in(folder / "config.json") | json_in(folder / "sentence_bert_config.json")
    others = said.get("max_position_embeddings"), json_in(folder / "tokenizer_config.json").get("model_max_length")
    limit = said.get("max_seq_length") or MAX_TOKENS
    cuts = limit < min(filter(None, (*others, MAX_TOKENS))) and not _DEFAULT.items() <= said.items()
    return int(limit) if cuts else MAX_TOKENS
