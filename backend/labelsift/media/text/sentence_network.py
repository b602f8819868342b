"""A sentence-transformers model as an encoder. That library loads it and pools; we cut the texts into windows."""

from typing import Any

import torch
from sentence_transformers import SentenceTransformer

from labelsift.core import InputError
from labelsift.media.text.network import TextNetwork
from labelsift.media.text.sentence_files import MAX_TOKENS, steps_of
from labelsift.media.text.windows import Windows
from labelsift.networks.pretrained import checked_tokenizer, load_body, loading


class SentenceNetwork(TextNetwork):
    def load(self) -> tuple[Any, dict[str, torch.Tensor]]:
        for _, step in steps_of(self.folder):
            if any(step.glob("*.bin")) and not any(step.glob("*.safetensors")):
                raise InputError(f"The layer in {step} lacks safetensors weights. Save the model again.")
        with loading(self.folder):
            model: Any = SentenceTransformer(
                str(self.folder),
                device=str(self.device),
                local_files_only=True,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32},
            )
            first, *rest = model.eval()
            tokenizer, body = first.tokenizer, first.auto_model
        self.tokenizer = checked_tokenizer(tokenizer, self.folder)
        self.steps = torch.nn.Sequential(*rest).requires_grad_(False)  # fine-tuning saves only the body
        self.prompt, self.width = model.prompts.get(model.default_prompt_name) or "", model.truncate_dim
        self.limit = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
        self._prompt_length = self._length_of_prompt()  # later, another thread may have the tokeniser
        _, missing = load_body(type(body), self.folder, body.config)  # once more, since the library does not tell
        return body, {name: body.get_parameter(name) for name in missing}

    @property
    def windows(self) -> Windows:
        return Windows.of(self.tokenizer, self.body.config, self.limit, prompt=self.prompt)

    def _length_of_prompt(self) -> int:
        """In tokens, with the special ones before it."""
        tokens = self.tokenizer(self.prompt)["input_ids"] if self.prompt else []
        return len(tokens) - sum(last in self.tokenizer.all_special_ids for last in tokens[-1:])

    def vector(self, output: Any, mask: torch.Tensor | None) -> torch.Tensor:
        features = {"token_embeddings": output.last_hidden_state, "prompt_length": self._prompt_length}
        features |= {"all_layer_embeddings": output.hidden_states} | ({} if mask is None else {"attention_mask": mask})
        return torch.as_tensor(self.steps(features)["sentence_embedding"][:, : self.width])
