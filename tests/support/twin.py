"""The definitions, slowly and plainly: a whole pass for every piece of every word."""

import torch
import transformers

from tests.support.tiny import HEADS


class Twin:
    def __init__(self, name, family, tail=()):
        self.family = family
        self.network = HEADS[family].from_pretrained(name, dtype=torch.float32).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.tail = self.tokenizer.convert_tokens_to_ids(list(tail or ()))

    def pieces(self, text):
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    @torch.no_grad()
    def next_piece(self, prefix, earlier):
        tokens = self.tokenizer
        if self.family == "causal":
            logits = self.network(torch.tensor([[tokens.bos_token_id, *prefix, *earlier]])).logits
            return logits[0, -1].log_softmax(-1)
        if self.family == "masked":
            left = [tokens.cls_token_id, *prefix, *earlier]
            row = [*left, tokens.mask_token_id, *self.tail, tokens.sep_token_id]
            inputs = {"input_ids": torch.tensor([row])}
            if self.network.config.model_type == "xlm":
                inputs["langs"] = torch.tensor([[self.network.config.lang2id["en"]] * len(row)])
            return self.network(**inputs).logits[0, len(left)].log_softmax(-1)
        sentinel = tokens.convert_tokens_to_ids("<extra_id_0>")
        start = self.network.config.decoder_start_token_id
        logits = self.network(
            input_ids=torch.tensor([[*prefix, sentinel, tokens.eos_token_id]]),
            decoder_input_ids=torch.tensor([[start, sentinel, *earlier]]),
        ).logits
        return logits[0, -1].log_softmax(-1)

    def log_prob(self, prefix, word):
        left, pieces = self.pieces(prefix), self.pieces(" " + word if prefix else word)
        return sum(float(self.next_piece(left, pieces[:i])[p]) for i, p in enumerate(pieces))

    def next_word(self, prefix, words):
        return torch.tensor([self.log_prob(prefix, word) for word in words]).log_softmax(0).numpy()
