"""From a job's settings to the parts of a search."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from contrasent.core.files import JobFiles
from contrasent.core.limits import MAX_OFFERS
from contrasent.core.sentence import Sentence, bare
from contrasent.io.materials import default_lexicon
from contrasent.jobs.slices import AssignedRun
from contrasent.options import Cohort
from contrasent.options.search import Measure, SearchSettings
from contrasent.search import constraints
from contrasent.search.climb import Acceptance, Annealing, Discounted, Greedy
from contrasent.search.fluency import Fluency, passage_about
from contrasent.search.objectives import Objective
from contrasent.search.part import Context, build
from contrasent.search.samplers import Sampler
from contrasent.search.search import Pool
from contrasent.tasks.spec import Spec

_SENTENCE = TypeAdapter(Sentence)


def seed_of(run: AssignedRun) -> Sentence:
    """A search goes on with its seed as it read it, since all its scores are against that."""
    if run.checkpoint and "state" in run.checkpoint:
        return _SENTENCE.validate_python(run.checkpoint["state"]["initial"]["sentence"])
    return Sentence.parse(run.input.sentence)


def context_for(spec: Spec, measure: Measure, run: AssignedRun, files: JobFiles) -> Context:
    cohort = spec.group(Cohort)
    weights = cohort.weights or [1.0] * len(cohort.models)
    return Context(
        seed=seed_of(run),
        words=spec.shared_vocabulary.words if spec.shared_vocabulary else (),
        weights=[weight / sum(weights) for weight in weights],
        maps=files.maps,
        response=measure.response,
        lexicon=files.lexicon or (default_lexicon() if measure.may_read("lexicon") else None),
        two_masks=measure.two_masks if isinstance(measure, SearchSettings) else 0,
        tolerance=measure.screening if isinstance(measure, SearchSettings) else 0,
    )


def objective_for(measure: Measure, context: Context) -> Objective:
    return build(Objective, "objective", measure.objective, context, measure.options)


def fluency_for(settings: SearchSettings, seed: Sentence) -> Fluency:
    repeatable = set(map(bare, settings.allow_repeats))
    return Fluency(seed, passage_about(seed), settings.strictness, repeatable)


def pool_for(settings: SearchSettings, context: Context, sampler: Sampler | None = None) -> Pool:
    # A fluent sweep counts repeats itself, among the words that it has passed.
    counts = settings.fluency and settings.strategy == "sweep"
    return Pool(
        sampler=sampler or build(Sampler, "sampler", settings.sampler, context, settings.options),
        scope=[*scope_for(settings, context.seed), constraints.SoundPunctuation()],
        repeats=None if counts else constraints.NoRepeats(settings.allow_repeats),
        rules=[constraints.WholeWords(), *word_rules_for(settings, context)],
        proposals=settings.proposals,
        spares=MAX_OFFERS if settings.constraints else len(settings.blocked_words),
    )


def scope_for(settings: SearchSettings, seed: Sentence) -> list[constraints.Rule]:
    frozen = [*settings.frozen, *range(min(settings.keep, len(seed) // 3))]
    shortest, longest = settings.length_bounds(seed)
    return [constraints.Places(settings.edits, frozen), constraints.Length(shortest, longest)]


def word_rules_for(settings: SearchSettings, context: Context) -> Iterator[constraints.Rule]:
    yield constraints.Blocked(settings.blocked_words, settings.allow_obscenities)
    if not settings.allow_names:
        yield constraints.NoNames(context.seed)
    for name in settings.constraints:
        yield build(constraints.Constraint, "constraint", name, context, settings.options)


def acceptance_for(settings: SearchSettings) -> Acceptance:
    if settings.acceptance == "annealing":
        return Annealing(settings.temperature, settings.cooling)
    return Discounted(settings.discount) if settings.acceptance == "discounted" else Greedy()
