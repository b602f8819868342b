"""A Hugging Face object detector as the model under test. It is tiny and untrained."""

import numpy as np
import pytest
import torch
import transformers

import labelsift
from labelsift import Data, InputError
from labelsift.kinds.boxes.user_model import meanings_of
from labelsift.service import export
from labelsift_connectors.labels import as_boxes
from tests.support import kinds, samples
from tests.support.mirror import MirroredProject
from tests.support.models import run_of
from tests.support.tiny_networks import SMALL

OUTPUTS = ["ball", "tile", "cloud"]
MAP = "ball:disc,tile:square"


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    torch.manual_seed(3)
    sizes = {"image_size": [32, 48], "patch_size": 8, "num_detection_tokens": 8, "initializer_range": 0.4}
    model = transformers.YolosForObjectDetection(
        transformers.YolosConfig(**SMALL, **sizes, id2label=dict(enumerate(OUTPUTS)))
    )
    torch.nn.init.normal_(model.vit.embeddings.detection_tokens)
    torch.nn.init.normal_(model.bbox_predictor.layers[-1].weight, std=0.05)
    model.save_pretrained(folder)
    transformers.YolosImageProcessor(size={"shortest_edge": 32, "longest_edge": 64}).save_pretrained(folder)
    return str(folder)


def test_its_boxes_are_those_of_its_own_library_whatever_other_pictures_there_are(detector):
    wide = kinds.shapes(1)[0][0]
    pictures = [wide, wide.rotate(90, expand=True)]
    run = run_of(
        Data(images=pictures, labels=[[], []], kind="boxes"), model=detector, class_map=MAP, encoder="gradients"
    )
    processor = transformers.AutoImageProcessor.from_pretrained(detector)
    model = transformers.AutoModelForObjectDetection.from_pretrained(detector)
    for picture, answer in zip(pictures, run.fixed.answers(run.pool)[0], strict=True):
        outputs = model(**processor(picture, return_tensors="pt"))
        [theirs] = processor.post_process_object_detection(outputs, 0.5, [picture.size[::-1]])
        known, size = theirs["labels"] < 2, np.tile(picture.size, 2)
        ours = sorted(as_boxes(answer), key=lambda box: -box.score)
        order = theirs["scores"][known].argsort(descending=True)
        assert [box.name for box in ours] == [("disc", "square")[n] for n in theirs["labels"][known][order]] != []
        expected = theirs["boxes"][known][order].detach().numpy().clip(0, size)
        assert np.array([box[:4] for box in ours]) * size == pytest.approx(expected, abs=0.01)


def test_a_project_tests_it_and_its_export_answers_alike(detector, tmp_path):
    project = MirroredProject.of_shapes(30, model=detector, class_map=MAP, encoder="gradients", audit_share=0.3)
    project.cycle()
    project.label_next(20)
    status = project.cycle()
    assert (status.selector, status.quality.metric) == ("errors", "map50")
    assert status.quality.value < 0.3
    assert any("model says" in line.reason for line in project.queue())

    export.export(project.installation, 1, tmp_path / "out")
    [loaded] = labelsift.load(tmp_path / "out").predict([kinds.shapes(1)[0][0]])
    assert as_boxes(loaded.answer) == as_boxes(project.trained().model.answers(np.array([0]))[0][0]) != []


def test_every_selector_for_boxes_ranks_by_it(detector):
    pool, labeled = Data(images=kinds.data_of("boxes", 0, 8).images), kinds.data_of("boxes", 8, 14)
    options = {"model": detector, "class_map": MAP, "encoder": "gradients", "screen": False}
    for selector in samples.selectors_for("boxes"):
        ranking = labelsift.rank(pool, labeled=labeled, selector=selector, options=options)
        assert (ranking.selector, sorted(ranking.order)) == (selector, list(range(8)))
        assert np.isfinite(ranking.scores).all()


def test_it_learns_from_boxes_by_its_own_loss(detector):
    run = run_of(kinds.data_of("boxes", 0, 2), model=detector, class_map=MAP, encoder="gradients")
    run.codes[1] = run.target.kind.codes(["[]"])[0]
    trainable = run.fixed.trainable(run.codes)
    optimiser, losses = torch.optim.Adam(trainable.network.parameters(), 0.01), []
    for _ in range(10):
        optimiser.zero_grad()
        (loss := trainable.loss(run.pool)).backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < 0.7 * losses[0]


def test_it_needs_a_map_only_if_it_lacks_a_class():
    assert meanings_of(["N/A", "Traffic_Light", "dog"], ["traffic light"], None) == [None, "traffic light", None]
    assert meanings_of(["car", "dog", "bus"], ["pet", "vehicle"], "car:vehicle,2:vehicle") == [
        "vehicle",
        None,
        "vehicle",
    ]
    with pytest.raises(InputError, match="class_map"):
        meanings_of(["car", "dog"], ["dog", "fish"], None)


def test_a_model_for_another_kind_is_refused(detector, tmp_path):
    config = transformers.ViTConfig(**SMALL, image_size=16, patch_size=8)
    transformers.ViTForImageClassification(config).save_pretrained(tmp_path / "vit")
    with pytest.raises(InputError, match="is no object detector"):
        run_of(kinds.data_of("boxes", 0, 2), model=str(tmp_path / "vit"), encoder="gradients")
    with pytest.raises(InputError, match="of the kind `boxes`"):
        run_of(Data(images=[kinds.shapes(1)[0][0]], labels=["a"], kind="classes"), model=detector, encoder="gradients")
