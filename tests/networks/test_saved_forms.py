"""A user's module may be scripted, exported, pruned or quantised, or only wrap another runtime."""

import numpy as np
import pytest
import torch
from PIL import Image

import labelsift
from labelsift import InputError
from labelsift.cycle.tune import tune
from labelsift.media import MEDIA
from labelsift.networks import UserNetwork
from labelsift.networks.loading import load_classifier
from labelsift.networks.weights import copy_of
from labelsift.service.export import export
from tests.support import samples
from tests.support.mirror import MirroredProject

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::UserWarning")
FACTORY = """
import io
import threading
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils import prune

class Centred(nn.Module):
    # A normalisation that nothing marks as one.

    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(()))

    def forward(self, values):
        if self.training:
            self.centre = values.detach().mean()
        return values - self.centre

class Wrapper(nn.Module):
    # It has no weights, cannot be copied and answers with arrays, like one around an ONNX session.

    def __init__(self):
        super().__init__()
        self.lock, self.hidden = threading.Lock(), [plain()]

    def forward(self, pixels):
        return [self.hidden[0](pixels).numpy()]

class Detached(nn.Sequential):
    def forward(self, pixels):
        return super().forward(pixels).detach()

class Shifted(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Flatten(), nn.Linear(64, 10))
        self.register_buffer("running_mean", torch.tensor(0.3))

    def forward(self, pixels):
        return super().forward(nn.functional.dropout(pixels - self.running_mean, 0.5, self.training))

class Counting(nn.Module):
    classes = ["spam"]

    def forward(self, texts):
        return torch.tensor([[len(text) / 4] for text in texts])

class Guessing(nn.Module):
    def forward(self, pixels):
        return torch.randn(len(pixels), 10)

def plain():
    seed = Path(__file__).with_name("seed")  # stands for a file of weights
    torch.manual_seed(int(seed.read_text()) if seed.exists() else 0)
    layers = nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Dropout(), nn.Linear(288, 10)
    return nn.Sequential(*layers).eval()

def saved(module):
    torch.jit.save(module, file := io.BytesIO())
    return torch.jit.load(io.BytesIO(file.getvalue()))

def scripted(): return saved(torch.jit.script(plain()))
def traced(): return saved(torch.jit.trace(plain().requires_grad_(False), torch.rand(3, 1, 8, 8)))
def traced_early(): return saved(torch.jit.trace(plain().train(), torch.rand(3, 1, 8, 8), check_trace=False))
def across_tasks(): return nn.Sequential(plain(), nn.LogSoftmax(0))
def frozen(): return saved(torch.jit.freeze(torch.jit.script(plain())))
def centred(): return nn.Sequential(Centred(), plain())
def quantised(): return torch.ao.quantization.quantize_dynamic(plain(), {nn.Linear})
def wrapper(): return Wrapper()
def detached(): return Detached(*plain())

def shifted(): return Shifted()
def guessing(): return Guessing()
def counting(): return Counting()
def training(): return exported(plain().train())

def one_logit():
    nn.init.constant_((last := nn.Linear(64, 1, bias=False)).weight, 1 / 64)
    return saved(torch.jit.script(nn.Sequential(nn.Flatten(), last)))

def one_sigmoid():
    return saved(torch.jit.script(nn.Sequential(one_logit(), nn.Sigmoid())))

def exported(module=None):
    any_count = ({0: torch.export.Dim.DYNAMIC},)
    return torch.export.export(module or plain(), (torch.rand(3, 1, 8, 8),), dynamic_shapes=any_count).module()

def pruned():
    prune.identity((module := plain())[5], "weight")
    return module

def locked():
    (module := plain()).lock = threading.Lock()
    return module
"""
DIGITS = MEDIA["image"](8, 8, grey=True)
PIXELS = samples.digit_arrays(80)[0]
PICTURES = [Image.fromarray(one).convert("RGB") for one in PIXELS]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "model.py").write_text(FACTORY)
    return lambda form: f"{tmp_path}/model.py:{form}"


def cycled(model):
    project = MirroredProject.of_digits(
        80, model=model, audit_share=0, screen=False, finetune_epochs=3, finetune_rate=0.01
    )
    project.label(range(1, 61))
    project.cycle()
    return project


def confidences(project):
    return {int(line.id) - 1: float(line.confidence) for line in project.queue()}


def exported_confidences(project, model, folder):
    export(project.installation, 1, folder)
    answers = labelsift.load(folder, model=model).predict(PICTURES)
    return {row: answers[row].confidence for row in confidences(project)}


@pytest.mark.parametrize("form", ["plain", "scripted", "centred", "exported"])
def test_passes_with_dropout_leave_the_model_as_it_was(source, form):
    exec(FACTORY, names := {"__file__": "model.py"})
    expected = names["plain"]()(torch.tensor(PIXELS)[:, None] / 255).detach().numpy()
    classifier = load_classifier(source(form), DIGITS, "cpu")
    classifier.sample(PICTURES, 4, 0)
    assert classifier.run(PICTURES, ())["logits"] == pytest.approx(expected, abs=1e-5)


def test_a_scripted_model_samples_with_its_trained_statistics(source):
    plain, scripted = (load_classifier(source(form), DIGITS, "cpu") for form in ("plain", "scripted"))
    passes = plain.sample(PICTURES, 4, 0)
    assert np.ptp(passes, axis=1).min() > 0
    assert scripted.sample(PICTURES, 4, 0) == pytest.approx(passes, abs=1e-5)


@pytest.mark.parametrize(("form", "is_kept"), [("plain", True), ("scripted", False)])
def test_only_what_the_first_release_may_have_spoiled_is_encoded_again(source, form, is_kept):
    assert UserNetwork(source(form), DIGITS, (), "cpu").stamp.startswith("classifier 1 ") == is_kept


@pytest.mark.parametrize("form", ["scripted", "traced", "exported", "pruned"])
def test_it_is_fine_tuned_and_exported(source, form, tmp_path):
    before = confidences(project := cycled(source(form)))
    assert tune(project.installation, 1) == "Fine-tuned version 2 passed."
    project.cycle()
    assert confidences(project) != pytest.approx(before, abs=0.01)
    assert exported_confidences(project, source(form), tmp_path / "out") == pytest.approx(
        confidences(project), abs=1e-4
    )


@pytest.mark.parametrize(
    ("form", "why"),
    [("frozen", "no plain"), ("quantised", "quantised"), ("wrapper", "no plain"), ("detached", "no gradient")],
)
def test_one_that_cannot_learn_says_why_and_is_still_exported(source, form, why, tmp_path):
    project = cycled(source(form))
    with pytest.raises(InputError, match=f"cannot be fine-tuned.*{why}"):
        tune(project.installation, 1)
    assert exported_confidences(project, source(form), tmp_path / "out") == pytest.approx(
        confidences(project), abs=2e-3
    )


@pytest.mark.parametrize(("saved", "given"), [("quantised", "plain"), ("plain", "quantised"), ("plain", "wrapper")])
def test_an_export_refuses_a_module_of_another_form(source, saved, given, tmp_path):
    export(cycled(source(saved)).installation, 1, tmp_path / "out")
    with pytest.raises(InputError, match="does not fit the model"):
        labelsift.load(tmp_path / "out", model=source(given)).predict(PICTURES[:1])


def test_a_copy_needs_no_pass_first_and_keeps_what_is_frozen():
    exec(FACTORY, names := {"__file__": "model.py"})
    assert torch.equal(copy_of(pruned := names["pruned"]())[5].weight, pruned[5].weight)
    next((scripted := names["scripted"]()).parameters()).requires_grad_(False)
    assert [one.requires_grad for one in copy_of(scripted).parameters()] == [False] + [True] * 5
    with pytest.raises(InputError, match=r"cannot be copied.*lock"):
        copy_of(names["locked"]())


def test_a_constant_with_a_statistics_name_leaves_dropout_on(source):
    assert np.ptp(load_classifier(source("shifted"), DIGITS, "cpu").sample(PICTURES, 4, 0), axis=1).min() > 0


@pytest.mark.parametrize("form", ["frozen", "quantised", "wrapper"])
def test_weights_that_we_cannot_see_make_another_model_when_they_change(source, form, tmp_path):
    def stamp(seed):
        (tmp_path / "seed").write_text(seed)
        return UserNetwork(source(form), DIGITS, (), "cpu").stamp

    assert stamp("1") == stamp("01") != stamp("002")


def test_a_module_that_answers_by_chance_stays_the_same_model(source, tmp_path):
    before = UserNetwork(source("guessing"), DIGITS, (), "cpu").stamp
    (tmp_path / "notes.txt").touch()  # so it is loaded again
    assert UserNetwork(source("guessing"), DIGITS, (), "cpu").stamp == before


@pytest.mark.parametrize("form", ["one_logit", "one_sigmoid"])
def test_a_single_output_is_read_rightly_though_no_layer_can_be_reached(source, form):
    logits = load_classifier(source(form), DIGITS, "cpu").run(PICTURES, ())["logits"]
    assert logits[:, 1] - logits[:, 0] == pytest.approx(PIXELS.mean((1, 2)) / 255, abs=1e-5)


def test_a_module_without_weights_takes_pairs_of_texts(source):
    pairs = labelsift.Data(inputs=[("so", "much"), ("much", "more")], media=["text", "text"])
    ranking = labelsift.rank(pairs, options={"model": source("counting"), "screen": False}, selector="margin")
    assert [line.confidence for line in ranking.lines] == pytest.approx([0.5, 0.5])


def test_a_single_output_that_only_seemed_a_probability_is_refused(source):
    (classifier := load_classifier(source("counting"), MEDIA["text"](), "cpu")).run(["so"], ())
    with pytest.raises(InputError, match="End the model in a sigmoid"):
        classifier.run(["so much more"], ())


@pytest.mark.parametrize(
    ("form", "layers", "message"), [("training", (), "exported in training mode"), ("scripted", ("5",), "TorchScript")]
)
def test_what_a_saved_form_cannot_do_is_said(source, form, layers, message):
    with pytest.raises(InputError, match=message):
        UserNetwork(source(form), DIGITS, layers, "cpu")(PICTURES)


@pytest.mark.parametrize(
    "form", ["traced_early", "across_tasks", "guessing", "plain", "traced", "quantised", "wrapper"]
)
def test_answers_that_depend_on_the_batch_or_on_chance_get_one_warning(source, form, caplog):
    for _ in range(2):
        UserNetwork(source(form), DIGITS, (), "cpu")(PICTURES)
    assert caplog.text.count("other tasks in its batch") == (form in ("traced_early", "across_tasks", "guessing"))
