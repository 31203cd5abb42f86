"""From a job's settings to the parts of a search."""

from typing import Any

from contrasent.core.limits import MAX_OFFERS
from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.files.lexicons import default_lexicon
from contrasent.schemas.settings import Measure, SearchSettings
from contrasent.schemas.specs import CohortSpec
from contrasent.search import constraints
from contrasent.search.acceptance import Acceptance, Annealing, Discounted, Greedy
from contrasent.search.climb import HillClimb
from contrasent.search.fluency import MISFIT, Fluency
from contrasent.search.objectives.base import Objective
from contrasent.search.part import Context, build
from contrasent.search.pool import Pool
from contrasent.search.samplers.base import Sampler
from contrasent.search.search import Search, random_stream
from contrasent.search.sweep import Sweep


def context_for(spec: CohortSpec, measure: Measure, seed: str, materials: Materials) -> Context:
    weights = spec.weights or [1.0] * len(spec.models)
    return Context(
        seed=Sentence.parse(seed),
        words=spec.shared_vocabulary.words,
        weights=[weight / sum(weights) for weight in weights],
        maps=materials.maps,
        response=measure.response,
        lexicon=materials.lexicon or (default_lexicon() if measure.may_read("lexicon") else None),
        two_masks=measure.two_masks if isinstance(measure, SearchSettings) else 0,
        tolerance=measure.screening if isinstance(measure, SearchSettings) else 0,
    )


def objective_for(measure: Measure, context: Context) -> Objective:
    return build(Objective, "objective", measure.objective, context, measure.options)


def search_for(
    search: SearchSettings,
    objective: Objective,
    pool: Pool,
    repeat: int,
    judged: bool,
    *,
    misfit: float = MISFIT,
    **of_sweep: Any,
) -> Search:
    shared: dict[str, Any] = {
        "objective": objective,
        "pool": pool,
        "stream": random_stream(search.seed, objective.context.seed, repeat),
        "shortlist": search.rerank or 1,
        "tolerance": search.screening,
    }
    if judged and search.fluency is not False:
        shared["fluency"] = Fluency(search.max_loss, search.max_surprisal, misfit)
    if search.strategy == "sweep":
        return Sweep(**shared, width=search.beam, **of_sweep)
    return HillClimb(**shared, acceptance=acceptance_for(search))


def pool_for(search: SearchSettings, context: Context, sampler: Sampler | None = None) -> Pool:
    return Pool(
        sampler=sampler or build(Sampler, "sampler", search.sampler, context, search.options),
        scope=[*scope_for(search, context.seed), constraints.SoundPunctuation()],
        repeats=constraints.NoRepeats(search.allow_repeats),
        rules=[constraints.WholeWords(), *word_rules_for(search, context)],
        proposals=search.proposals,
        spares=MAX_OFFERS if search.constraints else len(search.blocked_words),
    )


def scope_for(search: SearchSettings, seed: Sentence) -> list[constraints.Rule]:
    kept = min(search.keep, len(seed) // 3)
    return [
        constraints.Places(search.edits, [*search.frozen, *range(kept)]),
        constraints.Length(*search.length_bounds(seed)),
    ]


def word_rules_for(search: SearchSettings, context: Context) -> list[constraints.Rule]:
    return [
        constraints.Blocked(search.blocked_words),
        *([] if search.allow_names else [constraints.NoNames()]),
        *([] if search.allow_obscenities else [constraints.NoObscenities()]),
        *(
            build(constraints.Constraint, "constraint", name, context, search.options)
            for name in search.constraints
        ),
    ]


def acceptance_for(search: SearchSettings) -> Acceptance:
    rules: dict[str, Acceptance] = {
        "greedy": Greedy(),
        "discounted": Discounted(search.discount),
        "annealing": Annealing(search.temperature, search.cooling),
    }
    return rules[search.acceptance]
