"""Real architectures with random weights, and a tokenizer for them, made without a download."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.roberta.tokenization_roberta import RobertaTokenizer

from contrasent.core.wordlist import word_counts, words_by_frequency

_PIECES = {"vocab_size": 50_265}
_ROBERTA = {"model_type": "roberta", "max_position_embeddings": 514, **_PIECES}
_GPT2 = {"model_type": "gpt2", "vocab_size": 50_257}
# The width, the MLP's, the layers, the heads, and what else the configuration needs.
SHAPES: dict[str, tuple[int, int, int, int, dict[str, Any]]] = {
    "GPT-2": (768, 3072, 12, 12, _GPT2),
    "GPT-2 XL": (1600, 6400, 48, 25, _GPT2),
    "RoBERTa": (768, 3072, 12, 12, _ROBERTA),
    "RoBERTa-large": (1024, 4096, 24, 16, _ROBERTA),
    "Llama 7B": (4096, 11_008, 32, 32, {"model_type": "llama", "vocab_size": 32_000}),
    "judge": (2048, 8192, 24, 32, {"model_type": "llama", "vocab_size": 49_152}),
}
_SHRUNKEN = 16, 32, 2, 2
# Written text has other favourites than the list's speech, so a word's rank is blurred by this
# much on a log scale. It is one piece if that rank is within the limit for its form.
_BLUR, _WHOLE_LOWER, _WHOLE_FIRST = 0.9, 12_000, 1200


def build_tokenizer() -> Any:
    """RoBERTa's kind, which is GPT-2's with a mask."""
    words = words_by_frequency()
    blur = np.random.default_rng(0).lognormal(0, _BLUR, len(words))
    ranked = list(zip(words, blur * np.arange(len(words)), strict=True))
    texts = [f" {word}" for word, rank in ranked if rank < _WHOLE_LOWER]
    texts += [word.capitalize() for word, rank in ranked if rank < _WHOLE_FIRST]
    empty = RobertaTokenizer()
    return empty.train_new_from_iterator([texts], 32_000, show_progress=False)


def save(name: str, tokenizer: Any, root: Path, device: str, shrunken: bool) -> str:
    """Its folder. The weights are drawn on the device, and stored in 16 bits."""
    *sizes, settings = SHAPES[name]
    width, inner, layers, heads = _SHRUNKEN if shrunken else sizes
    if shrunken:
        settings = settings | {"vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(
        **settings,
        hidden_size=width,
        intermediate_size=inner,
        num_hidden_layers=layers,
        num_attention_heads=heads,
    )
    is_masked = config.model_type == "roberta"
    head: Any = (
        transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM
    )
    torch.manual_seed(0)
    with torch.device(device):
        network = head.from_config(config, dtype=torch.bfloat16)
    if name == "judge":
        _teach_frequencies(network, tokenizer)
    network.save_pretrained(root / name)
    tokenizer.save_pretrained(root / name)
    return str(root / name)


@torch.no_grad()
def _teach_frequencies(network: Any, tokenizer: Any) -> None:
    """A search tries no word that surprises its judge. One loud unit carries the frequencies."""
    counts = {f" {word}": count for word, count in word_counts().items()}
    counts |= {word.strip().capitalize(): count for word, count in islice(counts.items(), 300)}
    counts["."] = sum(counts.values()) // 10
    head = network.get_output_embeddings().weight
    texts = tokenizer.decode([[piece] for piece in range(len(tokenizer))])
    logits = np.log([counts.get(text, 1) for text in texts]) / head.shape[1] ** 0.5
    head[:, 0] = 0
    head[: len(texts), 0] = head.new_tensor(logits)
    network.get_input_embeddings().weight[:, 0] = 1000
