"""From a job's settings to the parts of a search."""

from contrasent.core.limits import MAX_OFFERS
from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.files.lexicons import default_lexicon
from contrasent.schemas.settings import Measure, SearchSettings
from contrasent.schemas.specs import CohortSpec
from contrasent.search import constraints
from contrasent.search.acceptance import Acceptance, Annealing, Discounted, Greedy
from contrasent.search.objectives.base import Objective
from contrasent.search.part import Context, build
from contrasent.search.pool import Pool
from contrasent.search.samplers.base import Sampler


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
    )


def objective_for(measure: Measure, context: Context) -> Objective:
    return build(Objective, "objective", measure.objective, context, measure.options)


def pool_for(search: SearchSettings, context: Context) -> Pool:
    rules: list[constraints.Rule] = [
        constraints.WholeWords(),
        constraints.Blocked(search.blocked_words),
        *(
            build(constraints.Constraint, "constraint", name, context, search.options)
            for name in search.constraints
        ),
    ]
    return Pool(
        sampler=build(Sampler, "sampler", search.sampler, context, search.options),
        scope=[
            constraints.Places(search.edits, search.frozen),
            constraints.Length(*search.length_bounds(context.seed)),
            constraints.SoundPunctuation(),
        ],
        repeats=constraints.NoRepeats(search.allow_repeats),
        rules=rules,
        proposals=search.proposals,
        spares=MAX_OFFERS if search.constraints else len(search.blocked_words),
    )


def acceptance_for(search: SearchSettings) -> Acceptance:
    rules: dict[str, Acceptance] = {
        "greedy": Greedy(),
        "discounted": Discounted(search.discount),
        "annealing": Annealing(search.temperature, search.cooling),
    }
    return rules[search.acceptance]
