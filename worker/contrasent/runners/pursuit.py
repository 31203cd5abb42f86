"""What a run of `dream` or `restyle` is after, and its result, whichever the method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from contrasent.core.dreaming import Aim, Neuron, neuron_label
from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.runners.searching import seed_of
from contrasent.schemas.aimed_specs import PursuitSpec
from contrasent.schemas.results import DreamResult, Frame, RestyleResult, SynthesisResult
from contrasent.schemas.slices import AssignedRun
from contrasent.search.dreaming import dreamed_words


@dataclass(frozen=True)
class Findings:
    """What a method adds to a search's result. Terms are of texts that were fed to the model."""

    initial_terms: Sequence[float] | None = None
    terms: Sequence[float] | None = None
    frames: Sequence[Frame] = field(default_factory=list)
    embedding_score: float | None = None


@dataclass(frozen=True)
class Pursuit:
    index: int  # the sentence's
    seed: Sentence
    aim: Aim

    @classmethod
    def of(cls, spec: PursuitSpec, run: AssignedRun, materials: Materials) -> Self:
        index, place = divmod(run.index, spec.runs_per_sentence())
        seed = seed_of(run)
        return cls(index, seed, spec.aim(place, seed.text, materials))

    def result(self, plain: SynthesisResult, found: Findings) -> DreamResult | RestyleResult:
        texts = [one.sentence for one in found.frames or plain.front] or [plain.sentence]
        words = dreamed_words(texts, self.seed.text)
        fields = dict(plain) | {"frames": found.frames, "dreamed_words": words}
        if isinstance(aim := self.aim, Neuron):
            return DreamResult(
                **fields,
                setting=neuron_label(aim.layer, aim.unit),
                layer=aim.layer,
                unit=aim.unit,
                initial_activation=plain.initial_score,
                activation=plain.score,
                embedding_activation=found.embedding_score,
            )
        _, initial_style = found.initial_terms or (None, None)
        content, style = found.terms or (None, None)
        return RestyleResult(
            **fields, initial_style_loss=initial_style, style_loss=style, content_loss=content
        )
