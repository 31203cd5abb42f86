"""What `dream` and `restyle` share: the method sleeptalk, whose checkpoint holds the embeddings."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from contrasent.core.dreaming import Stride, Target, score_of, sketch
from contrasent.core.sentence import Sentence
from contrasent.http.dreaming import Matrix
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.options.search import Beam
from contrasent.runners.searching import seed_of
from contrasent.schema import Output
from contrasent.search.asking import Asking
from contrasent.search.dreaming import Sighting, SleepTalk, ask_terms, bleu, dreamed_words
from contrasent.search.questions import ask_warnings
from contrasent.search.search import random_stream
from contrasent.search.state import beats
from contrasent.tasks.methods import Ascent, Frame, TargetResult, TargetSpec
from contrasent.tasks.synthesize import SynthesisResult

_SKETCHES = 10  # after the first


class Checkpoint(Output):
    """`sentence` is the latest text that the model could read, and `terms` are its own."""

    format: Literal[1] = 1
    step: int
    embeddings: Matrix
    frames: list[Frame]
    initial_terms: list[float]
    sentence: str
    terms: list[float]
    warnings: list[str]


def dreamed(plain: SynthesisResult, seed: Sentence, frames: Sequence[Frame] = ()) -> TargetResult:
    texts = [one.sentence for one in frames or plain.front] or [plain.sentence]
    words = dreamed_words(texts, seed.text)
    return TargetResult(**dict(plain), frames=list(frames), dreamed_words=words)


class SleepTalkRunner:
    """`finish` makes the kind's result, given the terms of the seed and of the sentence."""

    def __init__(
        self,
        spec: TargetSpec,
        run: AssignedRun,
        target: Target,
        finish: Callable[[TargetResult, list[float], list[float]], TargetResult],
        from_noise: bool = False,
    ) -> None:
        self._run, self._target, self._finish = run, target, finish
        self._index, self._seed = run.index // spec.runs_per_sentence, seed_of(run)
        ascent = spec.group(Ascent)
        noise = random_stream(spec.group(Beam).seed, self._seed, run.input.repeat) % 2**53
        start = Stride(
            self._seed.text, 0, ascent.rate, ascent.normalize, noise if from_noise else None
        )
        self._method = SleepTalk(target, start, ascent.steps, ascent.every)
        self._state = Checkpoint.model_validate(run.checkpoint) if run.checkpoint else None

    def step(self) -> Asking[None]:
        if (state := self._state) is None:
            self._state = yield from self._begin()
        else:
            sighting = yield from self._method.advance(state.step, state.embeddings.values())
            self._state = self._after(state, sighting)

    def charge(self, seconds: float, readings: int) -> None:
        """Only steps count."""

    def fraction(self) -> float:
        return 0 if self._state is None else self._state.step / self._method.steps

    def report(self) -> RunReport:
        if (state := self._state) is None:
            return RunReport(index=self._run.index)
        return RunReport(
            index=self._run.index,
            checkpoint=state.model_dump(mode="json"),
            result=self._result(state),
            fraction=self.fraction(),
            evaluations=state.step,
        )

    def _begin(self) -> Asking[Checkpoint]:
        seed = self._seed
        warnings = yield from ask_warnings(seed)
        terms = yield from ask_terms(self._target, seed.text)
        first = yield from self._method.begin()
        state = Checkpoint(
            step=0,
            embeddings=Matrix.of(first.waypoint.embeddings),
            frames=[],
            initial_terms=terms,
            sentence=seed.text,
            terms=terms,
            warnings=warnings,
        )
        return self._after(state, first)

    def _after(self, state: Checkpoint, seen: Sighting) -> Checkpoint:
        changes = {"step": seen.step, "embeddings": Matrix.of(seen.waypoint.embeddings)}
        if self._method.keeps(seen.step):
            changes["frames"] = [*state.frames, self._frame(seen)]
        if seen.terms is not None:
            changes |= {"sentence": seen.waypoint.text, "terms": seen.terms}
        return state.model_copy(update=changes)

    def _frame(self, seen: Sighting) -> Frame:
        target, method, waypoint = self._target, self._method, seen.waypoint
        spacing = method.every * -(-method.steps // (method.every * _SKETCHES))
        sketched = seen.step % spacing == 0 or seen.step == method.steps
        return Frame(
            step=seen.step,
            sentence=waypoint.text,
            bleu=bleu(waypoint.text, self._seed.text),
            embedding_score=score_of(target, waypoint.terms),
            score=None if seen.terms is None else score_of(target, seen.terms),
            drift=waypoint.drift,
            sketch=sketch(waypoint.embeddings) if sketched else None,
        )

    def _result(self, state: Checkpoint) -> SynthesisResult:
        target, is_over = self._target, self.fraction() >= 1
        plain = SynthesisResult(
            index=self._index,
            seed_sentence=self._run.input.sentence,
            sentence=state.sentence,
            initial_score=score_of(target, state.initial_terms),
            score=score_of(target, state.terms),
            positions=[],
            stop_reason="steps" if is_over else None,
            evaluations=state.step,
            history=[],
            warnings=[*state.warnings, *(_doubts(state, target) if is_over else ())],
        )
        found = dreamed(plain, self._seed, state.frames)
        return self._finish(found, state.initial_terms, state.terms)


def _doubts(state: Checkpoint, target: Target) -> Iterator[str]:
    first, last = state.frames[0], state.frames[-1]
    if last.score is None:
        yield (
            "the last text has too many pieces or too few for the model to read it, "
            "so an earlier one is given; `frames` has them all"
        )
    if last.drift == first.drift:
        yield "the embeddings did not move; raise the rate, or start from another sentence"
    elif last.embedding_score < first.embedding_score:
        yield "the steps overshot, and ended worse than they began; lower the rate"
    elif beats(seed := score_of(target, state.initial_terms), own := score_of(target, state.terms)):
        yield (
            f"the text scores below its seed ({own:.3g} against {seed:.3g}), whatever its "
            "embeddings reached; look in `frames` for a better one, or choose the method fluent"
        )
