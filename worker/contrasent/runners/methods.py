"""What `dream` and `restyle` share: the method sleeptalk, whose checkpoint holds the embeddings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from contrasent.core.dreaming import Stride, Target, Waypoint, score_of, sketch
from contrasent.core.errors import LengthError
from contrasent.core.sentence import Sentence
from contrasent.http.dreaming import Matrix
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.options.search import Beam
from contrasent.runners import Runner
from contrasent.runners.searching import seed_of
from contrasent.schema import Output
from contrasent.search.asking import Asking, ask_warnings
from contrasent.search.dreaming import ask_ascent, ask_terms, bleu, dreamed_words
from contrasent.search.search import random_stream
from contrasent.search.state import beats
from contrasent.tasks.methods import Ascent, Frame, TargetResult, TargetSpec
from contrasent.tasks.restyle import RestyleSpec
from contrasent.tasks.synthesize import SynthesisResult

_STRIDE = 10  # steps between checkpoints, at most
_SKETCHES = 10  # after the first
# Makes the kind's result, given the terms of the seed and of the sentence.
_Finish = Callable[[TargetResult, list[float], list[float]], TargetResult]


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


class SleepTalkRunner(Runner):
    """The method of Yue and Samson: gradient steps on the embeddings, read back now and then."""

    def __init__(self, spec: TargetSpec, run: AssignedRun, target: Target, finish: _Finish) -> None:
        self.run, self._target, self._finish = run, target, finish
        self._index, self._seed = run.index // spec.runs_per_sentence, seed_of(run)
        self._ascent = ascent = spec.group(Ascent)
        noise = None
        if isinstance(spec, RestyleSpec) and spec.start == "random":
            noise = random_stream(spec.group(Beam).seed, self._seed, run.input.repeat) % 2**53
        self._start = Stride(self._seed.text, 0, ascent.rate, ascent.normalize, noise)
        self._state = Checkpoint.model_validate(run.checkpoint) if run.checkpoint else None

    def step(self) -> Asking[None]:
        self._state = yield from (self._advance(self._state) if self._state else self._begin())

    def fraction(self) -> float:
        return 0 if self._state is None else self._state.step / self._ascent.steps

    def report(self) -> RunReport:
        if (state := self._state) is None:
            return RunReport(index=self.run.index)
        return self._reporting(state, self._result(state), state.step)

    def _begin(self) -> Asking[Checkpoint]:
        (warnings,) = yield from ask_warnings([self._seed])
        (terms,) = yield from ask_terms([self._seed.text], self._target)
        (waypoint,) = yield from ask_ascent([self._start], self._target)
        state = Checkpoint(
            step=0,
            embeddings=Matrix.of(waypoint.embeddings),
            frames=[],
            initial_terms=terms,
            sentence=self._seed.text,
            terms=terms,
            warnings=warnings,
        )
        return (yield from self._framed(state, waypoint))

    def _advance(self, state: Checkpoint) -> Asking[Checkpoint]:
        """To the next step that gets a frame, or part of the way."""
        step, every = state.step, self._ascent.every
        steps = min(_STRIDE, every - step % every, self._ascent.steps - step)
        stride = replace(self._start, steps=steps, embeddings=state.embeddings.values())
        (waypoint,) = yield from ask_ascent([stride], self._target)
        changes = {"step": step + steps, "embeddings": Matrix.of(waypoint.embeddings)}
        return (yield from self._framed(state.model_copy(update=changes), waypoint))

    def _framed(self, state: Checkpoint, waypoint: Waypoint) -> Asking[Checkpoint]:
        """With a frame of the waypoint, if this is the last step or one of `every`."""
        target, steps, every = self._target, self._ascent.steps, self._ascent.every
        if state.step % every and state.step != steps:
            return state
        terms = None
        with suppress(LengthError):  # written out and read again, pieces can merge or split
            (terms,) = yield from ask_terms([waypoint.text], target)
            state = state.model_copy(update={"sentence": waypoint.text, "terms": terms})
        spacing = every * -(-steps // (every * _SKETCHES))
        sketched = state.step % spacing == 0 or state.step == steps
        frame = Frame(
            step=state.step,
            sentence=waypoint.text,
            bleu=bleu(waypoint.text, self._seed.text),
            embedding_score=score_of(target, waypoint.terms),
            score=None if terms is None else score_of(target, terms),
            drift=waypoint.drift,
            sketch=sketch(waypoint.embeddings) if sketched else None,
        )
        return state.model_copy(update={"frames": [*state.frames, frame]})

    def _result(self, state: Checkpoint) -> SynthesisResult:
        target, is_over = self._target, self.fraction() >= 1
        plain = SynthesisResult(
            index=self._index,
            seed_sentence=self.run.input.sentence,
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
