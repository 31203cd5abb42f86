"""From a job's settings to the parts of a search."""

from typing import Any

from contrasent.core.files import JobFiles
from contrasent.core.limits import MAX_OFFERS
from contrasent.core.sentence import Sentence, bare
from contrasent.io.materials import default_lexicon
from contrasent.jobs.slices import AssignedRun
from contrasent.options import Cohort
from contrasent.options.search import Measure, SearchSettings
from contrasent.runners.searching import seed_of
from contrasent.search import constraints
from contrasent.search.climb import Acceptance, Annealing, Discounted, Greedy, HillClimb
from contrasent.search.fluency import Fluency, passage_about
from contrasent.search.objectives import Objective
from contrasent.search.part import Context, build
from contrasent.search.samplers import Sampler
from contrasent.search.search import Pool, Search, random_stream
from contrasent.search.sweep import Sweep, Taste
from contrasent.tasks.spec import Spec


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


def search_for(
    settings: SearchSettings,
    objective: Objective,
    pool: Pool,
    repeat: int,
    *,
    fluency: Fluency | None = None,
    taste: Taste | None = None,
    rewords: bool = False,
) -> Search:
    """The last two are for a sweep."""
    seed = objective.context.seed
    shared: dict[str, Any] = {
        "objective": objective,
        "pool": pool,
        "stream": random_stream(settings.seed, seed, repeat),
        "shortlist": settings.rerank or 1,
        "tolerance": settings.screening,
        "fluency": (fluency or fluency_for(settings, seed)) if settings.fluency else None,
    }
    if settings.strategy == "sweep":
        return Sweep(**shared, width=settings.beam, taste=taste or Taste(), rewords=rewords)
    return HillClimb(**shared, acceptance=_acceptance_for(settings))


def fluency_for(settings: SearchSettings, seed: Sentence) -> Fluency:
    repeatable = set(map(bare, settings.allow_repeats))
    return Fluency(seed, passage_about(seed), settings.strictness, repeatable)


def pool_for(settings: SearchSettings, context: Context, sampler: Sampler | None = None) -> Pool:
    # A fluent sweep counts repeats itself, among the words that it has passed.
    counts = settings.fluency and settings.strategy == "sweep"
    return Pool(
        sampler=sampler or build(Sampler, "sampler", settings.sampler, context, settings.options),
        scope=[*scope_for(settings, context.seed), constraints.SoundPunctuation()],
        repeats=constraints.AnyRepeats()
        if counts
        else constraints.NoRepeats(settings.allow_repeats),
        rules=[constraints.WholeWords(), *word_rules_for(settings, context)],
        proposals=settings.proposals,
        spares=MAX_OFFERS if settings.constraints else len(settings.blocked_words),
    )


def scope_for(settings: SearchSettings, seed: Sentence) -> list[constraints.Rule]:
    kept = min(settings.keep, len(seed) // 3)
    return [
        constraints.Places(settings.edits, [*settings.frozen, *range(kept)]),
        constraints.Length(*settings.length_bounds(seed)),
    ]


def word_rules_for(settings: SearchSettings, context: Context) -> list[constraints.Rule]:
    return [
        constraints.Blocked(settings.blocked_words),
        *([] if settings.allow_names else [constraints.NoNames(context.seed)]),
        *([] if settings.allow_obscenities else [constraints.NoObscenities()]),
        *(
            build(constraints.Constraint, "constraint", name, context, settings.options)
            for name in settings.constraints
        ),
    ]


def _acceptance_for(settings: SearchSettings) -> Acceptance:
    rules: dict[str, Acceptance] = {
        "greedy": Greedy(),
        "discounted": Discounted(settings.discount),
        "annealing": Annealing(settings.temperature, settings.cooling),
    }
    return rules[settings.acceptance]
