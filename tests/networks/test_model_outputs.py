"""A user's model may end in logits, a sigmoid or a softmax, and have a single output."""

import pytest
import torch
import transformers

from labelsift import Data, InputError
from labelsift.core import no_progress
from labelsift.core.settings import load_settings
from labelsift.offline.file_run import prepare_run
from labelsift.options import for_ranking
from tests.support import kinds, samples
from tests.support import tiny_networks as tiny
from tests.support.mirror import MirroredProject

FACTORY = """
import torch

class Given(torch.nn.Module):
    '''A text lists its own logits.'''

    def __init__(self, classes, end):
        super().__init__()
        self.classes, self.end, self.last = classes, end, torch.nn.Linear(len(classes), len(classes), bias=False)
        torch.nn.init.eye_(self.last.weight)

    def forward(self, texts):
        return self.end(self.last(torch.tensor([list(map(float, text.split())) for text in texts])))

def logits(): return Given("abc", torch.nn.Identity())
def sigmoid(): return Given("abc", torch.nn.Sigmoid())
def softmax(): return Given("abc", torch.nn.Softmax(1))
def rounded(): return Given("abc", lambda logits: logits.bfloat16().softmax(1))
def array(): return Given("abc", lambda logits: [logits.numpy()])
def named(): return Given("abc", lambda logits: {"auxiliary": -logits, "logits": logits})
def too_many(): return Given("abc", lambda logits: logits.repeat_interleave(4, 0))
def too_few(): return Given("abc", lambda logits: logits[:1])
def words(): return Given("abc", lambda logits: [{"label": "a"}] * len(logits))
def letters(): return Given("aAb", torch.nn.Identity())
def one_logit(): return Given(["spam"], torch.nn.Identity())
def one_sigmoid(): return Given(["spam"], torch.nn.Sigmoid())
"""


def run_of(data, **options):
    return prepare_run({"pool": data}, for_ranking(options, None), load_settings(), no_progress, pool_labels=False)


@pytest.fixture
def model_of(tmp_path):
    (tmp_path / "model.py").write_text(FACTORY)

    def made(factory, logits, kind):
        texts = [" ".join(map(str, row)) for row in logits]
        run = run_of(Data(texts=texts, kind=kind), model=f"{tmp_path}/model.py:{factory}")
        return run.fixed, run.pool

    return made


@pytest.mark.parametrize("factory", ["logits", "sigmoid"])
@pytest.mark.parametrize(
    "logits",
    [[[3, -3, 2], [-4, -4, -1]], [[20, -20, -20], [-20, -20, 20]], [[0.2, 0.9, 0.4]]],
    ids=["usual", "sure of one class", "logits that look like probabilities"],
)
def test_a_multi_label_module_gets_one_sigmoid(model_of, factory, logits):
    model, rows = model_of(factory, logits, "multi-label")
    assert model.chances(rows) == pytest.approx(torch.tensor(logits).sigmoid().numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("factory", "probs"), [("logits", torch.exp), ("softmax", torch.exp), ("sigmoid", torch.sigmoid)]
)
def test_a_single_choice_module_keeps_its_proportions(model_of, factory, probs):
    model, rows = model_of(factory, logits := [[0.2, 0.9, 0.4], [4, -4, -3]], "classes")
    expected = probs(torch.tensor(logits))
    assert model.probs(rows) == pytest.approx((expected / expected.sum(1, keepdim=True)).numpy(), abs=1e-5)


@pytest.mark.parametrize("factory", ["rounded", "array", "named"])
def test_an_output_may_be_rounded_an_array_or_among_others(model_of, factory):
    model, rows = model_of(factory, logits := [[0.2, 0.9, 0.4], [4, -4, -3]], "classes")
    assert model.probs(rows) == pytest.approx(torch.tensor(logits).softmax(1).numpy(), abs=5e-3)


@pytest.mark.parametrize(
    ("factory", "message"),
    [("too_many", "gives 4 rows.*input_size"), ("too_few", "rows of output"), ("words", "is a list")],
)
def test_an_output_that_is_not_a_row_for_each_task_is_refused(model_of, factory, message):
    def answers():
        model, rows = model_of(factory, [[1, 2, 3], [3, 2, 1], [1, 3, 2]], "classes")
        return model.answers(rows)

    with pytest.raises(InputError, match=message):
        answers()


@pytest.mark.parametrize("factory", ["one_logit", "one_sigmoid"])
def test_a_single_output_is_a_class_and_its_opposite(model_of, factory):
    model, rows = model_of(factory, [[0.5], [-2], [3]], "classes")
    assert model.answers(rows)[0] == ["spam", "not spam", "spam"]
    assert model.probs(rows)[:, 1] == pytest.approx(torch.tensor([0.5, -2, 3]).sigmoid().numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("problem", "choice", "noted"),
    [
        ("single", "multiple", True),
        ("multi", "single", True),
        ("multi", "multiple", False),
        ("single", "single", False),
    ],
)
def test_a_project_heeds_the_problem_type(tmp_path, problem, choice, noted):
    said = {"id2label": dict(enumerate(samples.SUBJECTS)), "problem_type": f"{problem}_label_classification"}
    body = tiny.bert(tmp_path / "model", transformers.BertForSequenceClassification, **said)
    pairs, folder = samples.sentences(3), str(tmp_path / "model")
    config = samples.config("text", samples.SUBJECTS, choice=choice)
    project = MirroredProject(config, pairs, model=folder, encoder=folder, screen=False)
    run = project.trained()
    logits = body(**tiny.tokenizer()([text for text, _ in pairs], padding=True, return_tensors="pt")).logits.detach()
    found = (run.model.chances if choice == "multiple" else run.model.probs)(run.data.ids - 1)
    expected = logits.sigmoid() if (problem, choice) == ("multi", "multiple") else logits.softmax(1)
    assert found == pytest.approx(expected.numpy(), abs=1e-4)
    assert any("problem_type" in note for note in project.status().notes) == noted


def test_a_classifier_of_whole_texts_is_no_tagger_and_a_regression_has_no_classes(tmp_path):
    tiny.bert(tmp_path, transformers.BertForSequenceClassification, id2label={0: "PER", 1: "LOC"})
    with pytest.raises(InputError, match="finds no spans"):
        run_of(kinds.data_of("entities", 0, 3), model=str(tmp_path))
    tiny.bert(tmp_path, transformers.BertForSequenceClassification, num_labels=1, problem_type="regression")
    with pytest.raises(InputError, match="gives numbers"):
        run_of(Data(texts=["soup"]), model=str(tmp_path))


def test_a_class_map_tells_outputs_apart_by_their_case(tmp_path):
    (tmp_path / "model.py").write_text(FACTORY)
    options = {"model": f"{tmp_path}/model.py:letters", "class_map": "a:small,A:capital,B:small"}
    run = run_of(Data(texts=["9 0 0", "0 9 0", "0 0 9"]), **options)
    assert run.fixed.answers(run.pool)[0] == ["small", "capital", "small"]
