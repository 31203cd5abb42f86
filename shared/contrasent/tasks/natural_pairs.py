"""The job kind `natural-pairs`."""

from collections.abc import Container, Iterator, Sequence
from typing import Literal

from pydantic import Field
from rich.console import Group, RenderableType

from contrasent.core.columns import Cell
from contrasent.core.sentence import plain_form
from contrasent.documents import Row, numbered, numbers, prose, table_of
from contrasent.options import Cohort, ReadoutChoice
from contrasent.options.search import Lengths
from contrasent.schema import Output
from contrasent.tasks.corpus import CorpusSpec
from contrasent.tasks.pairs import require_few_rivals
from contrasent.tasks.results import CorpusSummary, Outcome, Result, StoredSpec, labels_of, when_set
from contrasent.tasks.spec import composed
from contrasent.tasks.task import Results, Task


@composed(Cohort, ReadoutChoice, Lengths, without=("weights", "maps"))
class NaturalPairsSpec(CorpusSpec):
    """Find pairs of a corpus's sentences that two models rank oppositely."""

    kind: Literal["natural-pairs"] = "natural-pairs"

    def check(self) -> None:
        require_few_rivals(self)
        super().check()


class Opposition(Output):
    """A pair as its run keeps it: without text, since that sees the corpus only in excerpts."""

    indices: tuple[int, int]
    """The two sentences' places in the corpus, from 0."""
    models: tuple[str, str]
    """The one that prefers the first sentence, and the one that prefers the second."""
    score: float
    """The smaller of their two preferences, in nats."""
    log_probs: dict[str, tuple[float, float]]
    """Of the two sentences, under each model of the cohort."""
    warnings: list[str]


class NaturalPair(Result, Opposition):
    ENDS = ("1", "2")

    sentences: tuple[str, str]
    ids: tuple[Cell, Cell] | None = when_set()
    columns: dict[str, tuple[Cell, Cell]] | None = when_set()
    """The two sentences' values in the job's `columns`."""

    def places(self) -> Sequence[int]:
        return self.indices

    def texts(self) -> Sequence[str]:
        return self.sentences

    def rows(self) -> Iterator[Row]:
        row = self.model_dump(mode="json")
        for n, model in enumerate(self.models, 1):
            row |= {f"index{n}": self.indices[n - 1], f"sentence{n}": self.sentences[n - 1]}
            row |= {f"model{n}_sentence{k}": v for k, v in enumerate(self.log_probs[model], 1)}
            row[f"model{n}"] = model
        yield row


class Pairing(Outcome):
    """What the one run has found."""

    pairs: list[Opposition] = Field([])
    corpus: CorpusSummary

    def results(self, spec: StoredSpec, vetoes: Container[str]) -> Sequence[Result]:
        return [_with_texts(pair, spec, vetoes) for pair in self.pairs]


def _with_texts(pair: Opposition, spec: StoredSpec, vetoes: Container[str]) -> NaturalPair:
    first, second = (spec["sentences"][index] for index in pair.indices)
    ids = tuple(labels_of(spec, index).get("id") for index in pair.indices)
    columns = (spec.get("columns") or {}).items()
    forms = str.strip, plain_form  # a stored veto may have either
    return NaturalPair(
        **dict(pair),
        sentences=(first, second),
        ids=None if ids == (None, None) else ids,
        columns={name: tuple(own[i] for i in pair.indices) for name, own in columns} or None,
        vetoed=any(form(text) in vetoes for text in (first, second) for form in forms),
    )


def _table(found: Results) -> RenderableType:
    corpus = found.corpus
    assert corpus is not None
    table = table_of(numbers("margin"), numbers("#"), prose("preferred by"), prose("sentence"))
    for pair in found.of_kind(NaturalPair):
        margins = (f"{pair.score:.1f}", "")
        places = map(numbered, pair.indices, pair.ids or (None, None))
        for cells in zip(margins, places, pair.models, pair.sentences, strict=True):
            table.add_row(*cells)
    basis = f"{len(found.results)} pairs, from {corpus.screened} of {corpus.ranked} sentences."
    return Group(table, "", basis, *corpus.left_out())


TASK = Task(
    spec=NaturalPairsSpec,
    result=NaturalPair,
    findings=Pairing,
    columns=(
        *("status", "score", "index1", "index2", "sentence1", "sentence2", "model1", "model2"),
        *("model1_sentence1", "model1_sentence2", "model2_sentence1", "model2_sentence2"),
    ),
    about="A corpus's sentences that two models rank oppositely. "
    "The margin is the smaller of their two preferences, in nats.",
    score_name="margin",
    table=_table,
)
