"""The user's token classifier gives the entities that its tags mean, however they are spelled."""

import numpy as np
import pytest
import tokenizers
import torch
import transformers

import labelsift
from labelsift import Data
from labelsift.media import MEDIA
from labelsift.networks import UserNetwork
from labelsift.networks.cache_names import stamp_of
from labelsift.store.arrays import ArrayCache
from labelsift_connectors.labels import as_spans
from tests.support import tiny_networks as tiny
from tests.support.models import run_of
from tests.support.tags import ENTITIES, SPELLINGS, TOKENS

TEXT = " ".join(TOKENS)
PIECES = [f"▁{token}" for token in TOKENS]


def tagger(folder, pieces, tags):
    """A model that always gives each piece its tag. Its tokeniser splits words only at spaces, as XLM-R's does."""
    names, pieces = list(dict.fromkeys(tags)), ["<pad>", "<unk>", *pieces]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    model = tiny.bert(folder, transformers.BertForTokenClassification, id2label=dict(enumerate(names)))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_("LayerNorm.weight" in name)
        model.bert.embeddings.word_embeddings.weight[range(2, len(pieces)), list(map(names.index, tags))] = 1
        model.classifier.weight.fill_diagonal_(1)
    model.save_pretrained(folder)
    special = {"pad_token": "<pad>", "unk_token": "<unk>", "model_max_length": 512}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(folder)
    return str(folder)


def ranked(text, model, **options):
    data = Data(texts=[text], kind="entities")
    return labelsift.rank(data, selector="mnlp", options={"model": model, "screen": False, **options})


def found(text, model, **options):
    [line] = ranked(text, model, **options)
    return [(span.text, span.name) for span in as_spans(line.predicted)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_entities(tmp_path, spelling):
    model = tagger(tmp_path, PIECES, SPELLINGS[spelling].split())
    assert found(TEXT, model) == ENTITIES
    assert found(TEXT, model, class_map="per:who") == [(text, "who") for text, name in ENTITIES if name == "PER"]


@pytest.mark.parametrize("class_map", ["B_PER:who,I_PER:who", "0:who,1:who"])
def test_a_class_map_may_name_unusual_tags_whole(tmp_path, class_map):
    model = tagger(tmp_path, PIECES, SPELLINGS["underscores"].split())
    assert found(TEXT, model, class_map=class_map) == [("Ann Marie Lee", "who"), ("Bob", "who"), ("Eve Ray", "who")]


def test_numbered_tags_are_said_to_join_neighbours(tmp_path):
    model = tagger(tmp_path / "numbered", PIECES, [f"LABEL_{n}" for n in (0, 1, 1, 0, 0, 1, 2, 3)])
    assert "id2label" in ranked(TEXT, model, class_map="0:PER,1:PER,3:LOC").notes[0]
    assert not ranked(TEXT, tagger(tmp_path / "named", PIECES, SPELLINGS["usual"].split())).notes


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_fine_tuning_teaches_each_word_the_tag_that_the_scheme_has_for_it(tmp_path, spelling):
    """Only the tag that the model already gives leaves so little loss."""
    spans = [(TEXT.index(text), TEXT.index(text) + len(text), name) for text, name in ENTITIES]
    model = tagger(tmp_path, PIECES, tags := SPELLINGS[spelling].split())
    run = run_of(Data(texts=[TEXT], labels=[spans]), model=model)
    right = run.fixed._right_tags(run.fixed.located(run.pool)[0][1], run.names(run.target, run.pool)[0])
    assert np.array_equal(right, np.array(tags)[:, None] == list(dict.fromkeys(tags)))
    assert run.fixed.trainable(run.codes).loss(run.pool) < 0.2 * len(TOKENS)


def test_entities_are_found_within_a_run_of_chinese(tmp_path):
    tags = {"▁我": "O", "去过": "O", "北": "B-LOC", "京": "I-LOC", "上海": "B-LOC", "和": "O"}
    assert found("我去过北京上海", tagger(tmp_path, tags, list(tags.values()))) == [("北京", "LOC"), ("上海", "LOC")]


def test_a_word_between_spaces_has_the_tag_of_its_first_token(tmp_path):
    tags = {"▁Jean": "B-PER", "-": "B-PER", "Luc": "B-PER", "▁서울": "B-LOC", "에서": "O"}
    model = tagger(tmp_path, tags, list(tags.values()))
    assert found("Jean-Luc 서울에서", model) == [("Jean-Luc", "PER"), ("서울에서", "LOC")]


def test_of_what_the_first_release_cached_only_texts_without_spaces_are_tagged_again(tmp_path):
    medium, texts = MEDIA["text"](), [TEXT, "北京"]
    model = tagger(tmp_path / "model", [*PIECES, "▁北", "京"], [*SPELLINGS["usual"].split(), "O", "O"])
    network, keys = UserNetwork(model, medium, (), "cpu", "words"), list(map(medium.key, texts))
    ArrayCache(tmp_path, stamp_of(network)).put(keys, network(["Bob", "Bob"]))
    words = medium.corpus(keys, texts.__getitem__, network, tmp_path).read(network, "words", np.arange(2))
    assert [own.tolist() for own in words] == [[[0, 3]], [[0, 1], [1, 2]]]
