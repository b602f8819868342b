"""Small models of the kinds that users bring."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from labelsift.core.settings import load_settings
from labelsift.core.types import no_progress
from labelsift.media.text.medium import DEFAULT_ENCODER
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.networks.hub import locate
from labelsift.offline.file_run import prepare_run
from labelsift.options import for_ranking
from tests.support import samples

FACTORY = """
from pathlib import Path
from safetensors.torch import load_file
from torch import nn

def network(dropout=0.2):
    return nn.Sequential(
        nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(),
        nn.Linear(288, 24), nn.ReLU(), nn.Dropout(dropout), nn.Linear(24, 10)
    )

def build(dropout=0.2):
    model = network(dropout)
    model.load_state_dict(load_file(Path(__file__).with_name("weights.safetensors")))
    return model

def without_dropout():
    return build(0)

def with_softmax():
    return nn.Sequential(build(), nn.Softmax(1))
"""


def digit_model(folder, steps=40, count=200):
    """Returns `file.py:build`, and the .npz that it was trained on."""
    folder.mkdir(exist_ok=True)
    (folder / "model.py").write_text(FACTORY)
    images, labels = samples.digit_arrays(count, start=1500)
    np.savez(folder / "train.npz", images=images, labels=labels, class_names=list("0123456789"))
    exec(FACTORY, names := {})
    torch.manual_seed(0)
    model = names["network"]()
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(steps):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(torch.tensor(images)[:, None] / 255), torch.tensor(labels)).backward()
        optimiser.step()
    save_file(model.state_dict(), folder / "weights.safetensors")
    return f"{folder / 'model.py'}:build", folder / "train.npz"


def digit_file(file, count, start=0):
    images, labels = samples.digit_arrays(count, start)
    np.savez(file, images=images, labels=labels, class_names=list("0123456789"))
    return file


def small_bert(folder, kind):
    """An untrained Hugging Face model for that kind of task, small enough to learn in seconds."""
    import transformers

    names = {"classes": list(samples.SUBJECTS), "entities": ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]}.get(kind)
    named = {"id2label": dict(enumerate(names))} if names else {}
    config = transformers.BertConfig(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64, **named
    )
    head = {"classes": "SequenceClassification", "entities": "TokenClassification", "answers": "QuestionAnswering"}
    torch.manual_seed(0)
    getattr(transformers, f"BertFor{head[kind]}")(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(locate(DEFAULT_ENCODER)).save_pretrained(folder)
    return str(folder)


def run_of(data, **options):
    return prepare_run({"pool": data}, for_ranking(options, None), load_settings(), no_progress, pool_labels=True)


def quality_after_fine_tuning(data, folder):
    """Fine-tunes the model in `folder` in place, and measures it on the rows held back."""
    before = run_of(data, model=str(folder))
    split = Split.of(before.fixed.keys, before.pool, before.reference)
    fine_tune(before.fixed.trainable(before.codes), split, Path(folder), epochs=15, rate=0.01, seed=0)
    after = run_of(data, model=str(folder))
    return after.target.kind.metrics[0].of(after.fixed.answers(split.held)[0], after.names(after.target, split.held))
