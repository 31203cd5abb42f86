"""Results as tables for people."""

from difflib import SequenceMatcher

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from contrasent.schemas.results import Results, SynthesisResult
from contrasent.schemas.scoring import Distributions

_TOP_WORDS = 10


def results_table(found: Results) -> RenderableType:
    return _synthesis_table(found) if found.spec["kind"] == "synthesize" else _score_table(found)


def distributions_table(found: Distributions) -> Table:
    shown = min(_TOP_WORDS, len(found.words))
    table = _table(
        _text("prefix"),
        _text(f"likeliest {shown} of {len(found.words)} words"),
        _number("probability"),
        _number("log"),
    )
    for prefix, row in zip(found.prefixes, found.log_probs, strict=True):
        for rank, word in enumerate(np.argsort(np.negative(row), kind="stable")[:shown]):
            cells = (found.words[word], f"{np.exp(row[word]):.4f}", f"{row[word]:.3f}")
            table.add_row("" if rank else prefix, *cells)
    return table


def _score_table(found: Results) -> Table:
    table = _table(_number("#"), _number("score"), _text("sentence"))
    for result in found.results:
        table.add_row(str(result.index + 1), f"{result.score:.4f}", result.sentence)
    return table


def _synthesis_table(found: Results) -> RenderableType:
    table = _table(_number("#"), Column(no_wrap=True), _number("score"), _text("sentence"))
    results = [result for result in found.results if isinstance(result, SynthesisResult)]
    for result in results:
        before, after = result.seed_sentence, result.sentence
        first = (str(result.index + 1), "before", f"{result.initial_score:.4f}")
        table.add_row(*first, _marked(before, after, "underline"))
        table.add_row("", "after", f"{result.score:.4f}", _marked(after, before, "bold"))
    if not results:
        return table
    rose = sum(result.score > result.initial_score for result in results)
    before_mean = np.mean([result.initial_score for result in results])
    after_mean = np.mean([result.score for result in results])
    evaluations = sum(result.evaluations for result in results)
    return Group(
        table,
        f"\n{rose} of {len(results)} rose, in {evaluations} evaluations; "
        f"mean {before_mean:.4f} to {after_mean:.4f}",
    )


def _marked(sentence: str, other: str, style: str) -> Text:
    """The sentence, with the style on the words that the other lacks."""
    words = sentence.split()
    blocks = SequenceMatcher(None, words, other.split(), autojunk=False).get_matching_blocks()
    shared = {place for block in blocks for place in range(block.a, block.a + block.size)}
    return Text(" ").join(Text(w, "" if i in shared else style) for i, w in enumerate(words))


def _table(*columns: Column) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def _number(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def _text(header: str) -> Column:
    return Column(header, overflow="fold")
