"""Record tiny networks, so that results depend on no download and on no random number generator."""

import torch
import transformers

from tests.releases import files
from tests.support import kinds, models, samples, scenes

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def record_networks(release, folder):
    folder.mkdir()
    models.digit_model(folder / "digits", steps=12, count=80)
    tokenizer = _tokenizer()
    for name, made, layers, labels in (
        ("encoder", transformers.BertModel, 2, None),
        ("classifier", transformers.BertForSequenceClassification, 1, list(samples.SUBJECTS)),
        ("tagger", transformers.BertForTokenClassification, 1, TAGS),
        ("reader", transformers.BertForQuestionAnswering, 1, None),
    ):
        config = transformers.BertConfig(
            vocab_size=len(tokenizer),
            hidden_size=24,
            num_hidden_layers=layers,
            num_attention_heads=2,
            intermediate_size=24,
            max_position_embeddings=128,
            initializer_range=0.02 if name == "encoder" else 0.4,  # untrained models with small weights only tie
            **({"id2label": dict(enumerate(labels))} if labels else {}),
        )
        torch.manual_seed(0)
        made(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    scenes.tiny_encoder(folder / "patches")
    files.pack(folder, release / files.NETWORKS)


def _tokenizer():
    texts = [text for text, _ in samples.sentences(600)]
    texts += [text for data, _ in kinds.answers(600).tasks for text in data.values()]
    plain = transformers.BertTokenizer().backend_tokenizer
    split = (plain.pre_tokenizer.pre_tokenize_str(plain.normalizer.normalize_str(text)) for text in texts)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({word for own in split for word, _ in own})]
    return transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)}, model_max_length=128)
