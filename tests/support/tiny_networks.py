"""Untrained networks that are built in a moment, and a Hugging Face cache to put them in."""

import json
import shutil

import torch
import transformers

from tests.support import samples

WORDS = sorted({word for text, _ in samples.sentences(600) for word in text.lower().rstrip(".").split()})
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}


def tokenizer(**how):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    return transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)}, model_max_length=512, **how)


def bert(folder, made=transformers.BertModel, seed=0, **config):
    torch.manual_seed(seed)
    usual = SMALL | {"vocab_size": len(WORDS) + 5, "initializer_range": 0.3}
    (model := made(transformers.BertConfig(**usual | config))).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return model.eval()


def write_json(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value))


def as_sentence_model(folder, pooling, *steps):
    """`steps` follow the pooling, such as `Dense` and `Normalize`."""
    paths = {"Transformer": ""} | {name: f"{n}_{name}" for n, name in enumerate(("Pooling", *steps), 1)}
    modules = [
        {"name": name, "path": path, "type": f"sentence_transformers.models.{name}"} for name, path in paths.items()
    ]
    write_json(folder / "modules.json", modules)
    write_json(folder / "1_Pooling/config.json", {"word_embedding_dimension": SMALL["hidden_size"]} | pooling)


def as_download(folder, cache, name, commit):
    """Put the folder into a cache of downloads, as the newest revision of `name`."""
    home = cache / f"models--{name.replace('/', '--')}"
    shutil.copytree(folder, home / "snapshots" / commit)
    (home / "refs").mkdir(exist_ok=True)
    (home / "refs/main").write_text(commit)
