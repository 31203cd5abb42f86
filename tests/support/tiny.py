"""Real architectures and real tokenizers, with a few random weights."""

import functools
import json
import string
import tempfile
from pathlib import Path

import torch
import transformers

from contrasent.core.protocols import ModelSettings
from contrasent.core.wordlist import words_by_frequency
from contrasent.models.loading import load_models

GPT2, SMOL, BERT = (
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M",
    "google-bert/bert-base-uncased",
)
ROBERTA, ALBERT, T5 = "FacebookAI/roberta-base", "albert/albert-base-v2", "google-t5/t5-small"
XLM, LLAMA_2 = "letters", "bytes"  # their real tokenizers cannot be had, so some are made here

_SIZE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
_WIDE = {**_SIZE, "intermediate_size": 32}
_LLAMA = {**_WIDE, "num_key_value_heads": 1, "head_dim": 8}
_LANGUAGES = {"n_langs": 2, "lang2id": {"de": 0, "en": 1}}
_DEBERTA_V3 = {
    "legacy": False,
    "relative_attention": True,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 256,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}
_T5 = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}

# name: (family, tokenizer, the configuration's settings)
ARCHITECTURES = {
    "gpt2": ("causal", GPT2, _SIZE),
    "llama": ("causal", SMOL, _LLAMA),
    "gpt_neox": ("causal", GPT2, _WIDE),
    "opt": ("causal", GPT2, {**_SIZE, "ffn_dim": 32, "word_embed_proj_dim": 8}),
    "mistral": ("causal", SMOL, {**_LLAMA, "sliding_window": 4}),
    "gemma2": ("causal", SMOL, {**_LLAMA, "sliding_window": 16, "final_logit_softcapping": 2.0}),
    "gpt_neo": (
        "causal",
        GPT2,
        {**_SIZE, "attention_types": [[["global", "local"], 1]], "window_size": 12},
    ),
    "mpt": ("causal", GPT2, _SIZE),
    "bloom": ("causal", GPT2, _SIZE),
    "mamba": ("causal", GPT2, {"hidden_size": 16, "num_hidden_layers": 2, "state_size": 4}),
    "rwkv": ("causal", GPT2, {"hidden_size": 16, "num_hidden_layers": 2}),
    "xlm": ("masked", XLM, {"emb_dim": 16, "n_layers": 2, "n_heads": 2, **_LANGUAGES}),
    "bert": ("masked", BERT, _WIDE),
    "roberta": ("masked", ROBERTA, _WIDE),
    "albert": ("masked", ALBERT, {**_WIDE, "embedding_size": 8}),
    "electra": ("masked", BERT, {**_WIDE, "embedding_size": 8}),
    "convbert": ("masked", BERT, {**_WIDE, "embedding_size": 16}),
    "deberta-v2": ("masked", ALBERT, {**_WIDE, **_DEBERTA_V3}),
    "t5": ("span", T5, {**_T5, "decoder_start_token_id": 0}),
    "umt5": ("span", T5, {**_T5, "decoder_start_token_id": 0}),
}
HEADS = {
    "causal": transformers.AutoModelForCausalLM,
    "masked": transformers.AutoModelForMaskedLM,
    "span": transformers.AutoModelForSeq2SeqLM,
}


@functools.cache
def tokenizer_of(name):
    made_here = {XLM: _xlm_tokenizer, LLAMA_2: _llama_tokenizer}.get(name)
    return made_here() if made_here else transformers.AutoTokenizer.from_pretrained(name)


def _llama_tokenizer():
    """SentencePiece's BPE, which falls back on bytes. Some pieces straddle a word's end."""
    merged = ["%.", "#?", "s.", "▁?", "▁▁", *(f"▁{word}" for word in words_by_frequency()[:200])]
    merges = {(text[:n], text[n]): None for text in merged for n in range(1, len(text))}
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁"]
    pieces += [*string.ascii_letters, *string.digits, *string.punctuation, *map("".join, merges)]
    vocab = {piece: number for number, piece in enumerate(pieces)}
    return transformers.LlamaTokenizer(vocab=vocab, merges=list(merges))


def _xlm_tokenizer():
    """With the special pieces where XLM has them, and merges that make the frequent words."""
    letters = string.ascii_lowercase + string.punctuation
    pieces = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{n}>" for n in range(10))]
    pieces += [*letters, *(f"{letter}</w>" for letter in letters)]
    merges = []
    for word in words_by_frequency()[:200]:
        parts = [*word.lower()[:-1], f"{word.lower()[-1]}</w>"]
        merges += [(parts[i - 1], "".join(parts[i:])) for i in range(len(parts) - 1, 0, -1)]
    pieces = dict.fromkeys([*pieces, *map("".join, merges)])
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "vocab.json"), Path(folder, "merges.txt")
        files[0].write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
        files[1].write_text("".join(f"{a} {b}\n" for a, b in dict.fromkeys(merges)))
        return transformers.XLMTokenizer(*map(str, files))


def save(architecture, folder, seed=0, head=None, tokenizer=None, **changes):
    family, tokenizer_name, options = ARCHITECTURES[architecture]
    tokenizer = tokenizer or tokenizer_of(tokenizer_name)
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), **{**options, **changes}
    )
    torch.manual_seed(seed)
    network = (head or HEADS[family]).from_config(config)
    # As initialised, a network barely heeds its context, and a wrong mask would go unnoticed.
    for weights in network.parameters():
        if weights.dim() > 1:
            torch.nn.init.normal_(weights, std=0.4)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def load(name, **options):
    return load_models([ModelSettings(str(name), **options)])[0]
