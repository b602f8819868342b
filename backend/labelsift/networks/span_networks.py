"""Networks that work on tokens: our encoder word by word, a token classifier, and a question-answering model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from labelsift.core import Array, Content, InputError
from labelsift.networks.batches import brain_floats, half_precision
from labelsift.networks.classifier import Classifier
from labelsift.networks.token_windows import Windowed, by_token, windowed
from labelsift.store.arrays import ragged
from labelsift_connectors.labels import ASKS

LETTERS = 100_000
LARGE = 50_000_000  # parameters. A word encoder with more is slow enough to be run in half precision on a CPU too
CANDIDATES, LONGEST_ANSWER = 10, 30


def in_groups(contents: Sequence[Content], run: Callable[[Sequence[Content]], dict[str, Array]]) -> dict[str, Array]:
    """Run on about `LETTERS` letters at a time, since every token's state is held until its text is done."""
    groups = np.cumsum([len(str(item)) for item in contents]) // LETTERS
    results = [run([contents[n] for n in np.flatnonzero(groups == group)]) for group in np.unique(groups)]
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def _words(texts: Sequence[Windowed], states: Sequence[torch.Tensor]) -> list[Array]:
    """A word is represented by its first token."""
    return [np.nan_to_num(own[text.word_starts].float().cpu().numpy()) for text, own in zip(texts, states, strict=True)]


def _located(texts: Sequence[Windowed]) -> dict[str, Array]:
    return {
        "words": ragged([text.words for text in texts]),
        "text": ragged([np.frombuffer(text.text.encode(), np.uint8) for text in texts]),
    }


def _shapes(text: Windowed) -> Array:
    """Capitals and digits, which an uncased encoder never sees."""
    words = [text.text[start:end] for start, end in text.words]
    capital = np.array([word[:1].isupper() for word in words])
    opening = np.array([before in ".!?" for before in ["", *words[:-1]]])
    own = np.array([(len(word) > 1 and word.isupper(), word[:1].isdigit(), not word[:1].isalnum()) for word in words])
    return np.column_stack(
        [capital & opening, capital & ~opening, np.append(False, capital[:-1]), np.append(capital[1:], False), own]
    )


@torch.inference_mode()
def encode_words(network: Any, contents: Sequence[Content]) -> dict[str, Array]:
    """`vectors` for each word, from the later layers; `embeddings` is the mean over all of a text's tokens."""

    def run(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        states = network.tower(**inputs, output_hidden_states=True).hidden_states
        later = torch.stack([torch.nn.functional.normalize(one, dim=2) for one in states[len(states) // 2 :]]).mean(0)
        return torch.stack([torch.nn.functional.normalize(later, dim=2), states[-1]], 2)

    texts = [windowed(network.tokenizer, str(item), finely=True) for item in contents]
    precision = brain_floats if network.body.num_parameters() > LARGE else half_precision
    states = by_token(texts, run, network.tokenizer.pad_token_id, network.device, precision(network.device))
    vectors = [
        np.hstack([own[:, 0], 0.3 * _shapes(text)]).astype(np.float16)
        for text, own in zip(texts, _words(texts, states), strict=True)
    ]
    embeddings = torch.stack([own[:, 1].mean(0) for own in states]).float().cpu().numpy().astype(np.float16)
    return {"embeddings": embeddings, "vectors": ragged(vectors), **_located(texts)}


@dataclass(eq=False)
class SpanNetwork(Classifier):
    tokenizer: Any = None
    hub_task: ClassVar[str]

    @torch.no_grad()
    def run(self, contents: Sequence[Content], layers: tuple[str, ...]) -> dict[str, Array]:
        if layers:
            raise InputError("For spans, activations always come from the last layer. Leave out `layers`.")
        return in_groups(contents, self.outputs)

    def outputs(self, contents: Sequence[Content]) -> dict[str, Array]:
        raise NotImplementedError

    def states(self, texts: Sequence[Windowed], *, hidden: bool = True) -> list[torch.Tensor]:
        """For each token, its logits and then its last `hidden` state."""

        def run(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
            output = self.body(**inputs, output_hidden_states=hidden)
            logits = output.logits if "logits" in output else torch.stack([output.start_logits, output.end_logits], 2)
            return torch.cat([logits, output.hidden_states[-1]] if hidden else [logits], 2).float()

        return by_token(texts, run, self.tokenizer.pad_token_id, self.device, half_precision(self.device))


class Tagger(SpanNetwork):
    hub_task = "TokenClassification"

    def read(self, contents: Sequence[Content]) -> list[Windowed]:
        return [windowed(self.tokenizer, str(item)) for item in contents]

    def outputs(self, contents: Sequence[Content]) -> dict[str, Array]:
        texts, count = self.read(contents), len(self.names or ())
        words = _words(texts, self.states(texts))
        return {
            "logits": ragged([own[:, :count] for own in words]),
            "vectors": ragged([own[:, count:].clip(-6e4, 6e4).astype(np.float16) for own in words]),
            "layer/last": np.stack([own[:, count:].mean(0) for own in words]),
            **_located(texts),
        }


class Reader(SpanNetwork):
    hub_task = "QuestionAnswering"

    def read(self, contents: Sequence[Content]) -> list[Windowed]:
        pairs = [str(item).partition(ASKS) for item in contents]
        return [windowed(self.tokenizer, passage, question) for question, _, passage in pairs]

    def outputs(self, contents: Sequence[Content]) -> dict[str, Array]:
        """`probs` of the likeliest spans; of the best, its `span`, its `text` and the states at its two ends."""
        texts = self.read(contents)
        probs, spans, ends, answers = zip(*map(_best_answer, texts, self.states(texts)), strict=True)
        return {
            "probs": np.stack(probs),
            "span": np.stack(spans),
            "layer/answer": np.stack(ends),
            "text": ragged(answers),
        }


def _best_answer(text: Windowed, states: torch.Tensor) -> tuple[Array, Array, Array, Array]:
    starts, ends = states[:, :2].log_softmax(0).cpu().T
    ends = torch.nn.functional.pad(ends, (0, LONGEST_ANSWER - 1), value=-torch.inf)
    top = (starts[:, None] + ends.unfold(0, LONGEST_ANSWER, 1)).flatten().topk(CANDIDATES)
    first, length = divmod(int(top.indices[0]), LONGEST_ANSWER)
    span = np.array([text.offsets[first, 0], text.offsets[first + length, 1]])
    answer = np.frombuffer(text.text[span[0] : span[1]].encode(), np.uint8)
    return top.values.exp().numpy(), span, states[[first, first + length], 2:].flatten().cpu().numpy(), answer


SPAN_NETWORKS: dict[str, type[SpanNetwork]] = {"words": Tagger, "answers": Reader}
