"""Load the parts of a Hugging Face folder. Where one is missing, transformers makes it up, so we refuse instead."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from labelsift.core import InputError, explain

FEWEST_TOKENS = 4  # besides the special ones. A made-up tokeniser has up to two, and one for DNA has four


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Keeps transformers quiet, and puts a failure into words."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # transformers raises many types for a folder that it cannot use
        raise InputError(
            f"The model in {folder} cannot be loaded ({explain(error)}). "
            "Check that it suits this project's data and needs no code of its own."
        ) from None


def from_folder(loader: Any, folder: Path, **options: Any) -> Any:
    """`from_pretrained`, from local files only, and never running the model's own code."""
    with loading(folder):
        return loader.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)


def load_body(loader: Any, folder: Path, config: Any = None) -> tuple[Any, dict[str, torch.Tensor]]:
    """The network, and by name those of its weights that its files lack."""
    config = config or from_folder(transformers.AutoConfig, folder)
    (getattr(config, "model_args", None) or {}).pop("num_classes", None)  # timm saves it; transformers gives its own
    if config.model_type == "vit_mae":
        config.mask_ratio = 0.0
    how = {"use_safetensors": True, "dtype": torch.float32, "output_loading_info": True}
    body, report = from_folder(loader, folder, config=config, **how)
    return body, {name: weight for name, weight in body.named_parameters() if name in report["missing_keys"]}


def refuse_random(folder: Path, missing: dict[str, torch.Tensor], used: torch.nn.Module, *idle: str) -> None:
    """A missing matrix is filled with random numbers. It does no harm outside `used`, or with a word of `idle`."""
    learned = (part for part in used.modules() if "Sinusoidal" not in type(part).__name__)  # those are worked out
    reached = {id(weight) for part in learned for weight in part.parameters(recurse=False)}
    matrices = [name for name, weight in missing.items() if weight.ndim > 1 and id(weight) in reached]
    if random := [name for name in matrices if not any(word in name for word in ("mask_token", *idle))]:
        raise InputError(
            f"The model in {folder} lacks {len(random)} of its weights, such as {random[0]}. Save it again with"
            " save_pretrained(), after merging any adapter and taking off any wrapper such as DataParallel."
        )


def load_tokenizer(folder: Path) -> Any:
    return checked_tokenizer(from_folder(transformers.AutoTokenizer, folder), folder)


def checked_tokenizer(tokenizer: Any, folder: Path) -> Any:
    """It knows words, and can pad. Added tokens may be all that it has, but not all that is left of it."""
    is_whole = (folder / "tokenizer.json").is_file()
    aside = [token for token in tokenizer.added_tokens_decoder.values() if token.special or not is_whole]
    if len(tokenizer) - len(aside) < FEWEST_TOKENS:
        raise InputError(
            f"The model in {folder} lacks its tokeniser's vocabulary. Save the tokeniser there with save_pretrained()."
        )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer
