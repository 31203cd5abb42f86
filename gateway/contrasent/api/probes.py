"""What one model answers at once, without a job."""

from dataclasses import dataclass

import numpy as np
from rich.console import Group, RenderableType

from contrasent.api.inputs import ListLayout, VocabularyInput
from contrasent.api.saving import Saving
from contrasent.core.columns import Cell
from contrasent.core.protocols import TOO_CLOSE, ReadoutCheck
from contrasent.documents import Row, Shown, numbers, prose, table_of
from contrasent.http.scoring import Distributions
from contrasent.options import OneModel
from contrasent.tasks.results import when_set

_TOP_WORDS = 10


class CheckOptions(Saving, ListLayout, OneModel):
    pass


class NextWordOptions(CheckOptions, VocabularyInput):
    pass


class NextWords(Shown, Distributions):
    columns: dict[str, list[Cell]] | None = when_set()

    def rows(self) -> list[Row]:
        """One for each prefix and word."""
        rows = []
        for index, prefix in enumerate(self.prefixes):
            theirs = {name: own[index] for name, own in (self.columns or {}).items()}
            values = self.log_probs[index], self.absolute_log_probs[index]
            for word, log_prob, absolute in zip(self.words, *values, strict=True):
                ours = {"index": index, "prefix": prefix, "word": word}
                ours |= {"log_prob": log_prob, "absolute_log_prob": absolute}
                rows.append(ours | {f"input_{n}" if n in ours else n: c for n, c in theirs.items()})
        return rows

    def table(self) -> RenderableType:
        shown = min(_TOP_WORDS, len(self.words))
        table = table_of(
            prose("prefix"),
            prose(f"likeliest {shown} of {len(self.words)} words"),
            *map(numbers, ("probability", "log", "share of the list")),
        )
        rows = zip(self.prefixes, self.absolute_log_probs, self.log_probs, strict=True)
        for prefix, row, shares in rows:
            for rank, word in enumerate(np.argsort(np.negative(row), kind="stable")[:shown]):
                chance, share = map(_chance, np.exp([row[word], shares[word]]))
                cells = (self.words[word], chance, f"{row[word]:.3f}", share)
                table.add_row("" if rank else prefix, *cells)
        return table


def _chance(value: float) -> str:
    return f"{value:.4f}" if value >= 1e-4 else f"{value:.1e}"


@dataclass(frozen=True)
class CheckedReadout(Shown, ReadoutCheck):
    def rows(self) -> list[Row]:
        """The loss of word frequency, of the model as it is read, and under each tail."""
        losses = {"word frequency alone": self.frequency_loss, self.model.name: self.loss}
        for one in self.tails:
            in_use = " (in use)" if one.loss == self.loss else ""
            losses[f"  with the tail {one.tail!r}{in_use}"] = one.loss
        return [{"loss": loss, "predictor": predictor} for predictor, loss in losses.items()]

    def table(self) -> RenderableType:
        table = table_of(numbers("loss"), prose("predictor"))
        for row in self.rows():
            table.add_row(f"{row['loss']:.2f}", row["predictor"])
        verdict = (
            "The model does better than word frequency."
            if self.beats_frequency
            else "The model does worse than word frequency, which would pass for controversy."
        )
        best = "" if self.best_tail is None else f"\nThe best tail is {self.best_tail!r}."
        if self.tails and 0 < self.loss - self.tails[0].loss < TOO_CLOSE:
            best += f" The one in use is within {TOO_CLOSE} of it, so keep that."
        basis = f"Mean nats at {self.positions} positions, among {self.words} words."
        return Group(table, f"\n{basis}\n{verdict}{best}")
