"""How a set's sentences were made and chosen, in the prose of a Methods section.

Jobs' settings are read as they were stored, by any version, so some may be missing.
"""

import json
from collections.abc import Iterator, Sequence

from contrasent.core.columns import CONTROL
from contrasent.core.sentence import EDIT_KINDS
from contrasent.options.tolerance import error_bound
from contrasent.study.criteria import criteria_of
from contrasent.study.documents import Item, Source, StimulusSet
from contrasent.study.offers import NATURAL, models_of, seed_beside
from contrasent.study.phrases import Mentions, counted, joined, percent
from contrasent.tasks.results import Provenance, StoredSpec

_SUBTLEX = "SUBTLEX-US (Brysbaert & New, 2009)"
_DIVERGENCE = "the Jensen-Shannon divergence between the next-word distributions of {models}"
_OBJECTIVES = {
    "jsd": f"{_DIVERGENCE}, averaged over a sentence's positions",
    "cloze": f"{_DIVERGENCE} at a sentence's best cut for a cloze trial",
    "cosine": "the mean cosine distance between the next-word distributions of {models}",
    "brain": "the cosine distance between the brain responses predicted from {models}",
    "brain-rms": "the RMS difference between the brain responses predicted from {models}",
    "drive": "the response of {response} as predicted from {models}",
    "suppress": "the negative of the response of {response} as predicted from {models}",
}
_SETTINGS = {
    "weights": "models weighted {}",
    "proposals": "{} proposals at a time",
    "min_words": "at least {} words",
    "max_words": "at most {} words",
    "frozen": "zero-based positions frozen: {}",
    "allow_names": "names allowed",
    "allow_obscenities": "obscenities allowed",
    "constraints": "further constraints: {}",
    "rerank": "the most fluent of the {} best sentences kept",
}
_LIMITS = {
    "time_limit": "{:g} s",
    "max_evaluations": "{:,} evaluations",
    "target_score": "a score of {:g}",
    "patience": "{:,} iterations without a gain",
}


def materials(chosen: StimulusSet, mentions: Mentions) -> Iterator[str]:
    pool = chosen.pool
    versions = [source.provenance.version for source in pool.sources if source.provenance]
    yield f"The stimuli were prepared with contrasent {joined([*versions, chosen.version])}."
    for spec, record, sentences in _jobs(pool.sources):
        mentions.know(record.all_models() if record else ())
        yield from _job(spec, record, sentences, mentions)
    if pool.task == "choice":
        known = filter(mentions.family, pool.models)
        yield mentions.readouts((m, pool.readout.suiting(mentions.family(m))) for m in known)
    yield from dict.fromkeys(_kind_of(item, pool.stand_in) for item in chosen.items)
    yield from _selection(chosen)
    yield from _matching(chosen, mentions)


def _jobs(sources: Sequence[Source]) -> Iterator[tuple[StoredSpec, Provenance | None, int]]:
    """With their numbers of sentences. Searches that differ in nothing else are told as one."""
    alike: dict[str, list[Source]] = {}
    for source in sources:
        if source.spec:
            own = ("columns", "sentences" * ("top" not in source.spec))
            settings = {name: value for name, value in source.spec.items() if name not in own}
            models = source.provenance and source.provenance.identities()
            alike.setdefault(json.dumps([settings, models]), []).append(source)
    for same in alike.values():
        specs = [source.spec or {} for source in same]
        sentences = {text for spec in specs for text in spec.get("sentences", ())}
        yield specs[0], same[0].provenance, len(sentences)


def _job(
    spec: StoredSpec, record: Provenance | None, count: int, mentions: Mentions
) -> Iterator[str]:
    models = mentions.models(models_of(dict(spec)))
    corpus, seeds = counted(count, "sentence"), f"Starting from {counted(count, 'seed sentence')}"
    searches = spec.get("settings") or [spec]
    match spec["kind"]:
        case "natural-pairs":
            yield (
                f"In a corpus of {corpus}, we looked for pairs of equal length that two models "
                f"ranked oppositely (after Golan et al., 2023), using {models}."
            )
            return
        case "score" | "mine" | "excite":
            yield f"We searched {corpus} for the highest values of {_objective(spec, models)}."
            yield mentions.once(_vocabulary(spec))
            return
        case "pairs":
            roles = [f"{spec[role]} {role}ing" for role in ("accept", "reject") if spec.get(role)]
            yield (
                f"{seeds}, a search replaced words so that one model found a sentence as "
                "improbable as possible, while another found it at least as probable as its seed "
                f"(after Golan et al., 2023). The models were {models}, "
                f"{f'with {joined(roles)}' if roles else 'set against each other both ways round'}."
            )
        case "restyle":
            yield (
                f"{seeds}, we rewrote each towards the style of a reference text, as measured in "
                f"the hidden states of {models} (after Yue & Samson, n.d.)."
            )
        case kind:
            source = "Yue & Samson, n.d." if kind == "dream" else "Rakocevic, 2021"
            aims = joined((_objective({**spec, **one}, models) for one in searches), "or")
            yield f"{seeds}, a search edited each to maximise {aims} (after {source})."
            yield from (mentions.once(_vocabulary({**spec, **one})) for one in searches)
    if spec.get("method") == "sleeptalk":
        yield f"It took {spec['steps']} gradient steps on the words' embeddings."
        return
    if len(searches) > 1:
        yield f"Each seed was searched under {len(searches)} settings."
    told = [line for search in searches for line in _search(search, record, mentions)]
    yield from dict.fromkeys(told)


def _objective(spec: StoredSpec, models: str) -> str:
    if "unit" in spec:
        unit, layer = (_listed(spec[field], "or") for field in ("unit", "layer"))
        site = {"mlp": "the MLP of ", "attention": f"attention head {spec.get('head')} of "}
        where = f"{site.get(spec.get('site', ''), '')}layer {layer}"
        return f"the activation of unit {unit} in {where} of {models}"
    name = spec.get("objective", "jsd")
    form = _OBJECTIVES.get(name, "the objective {name} over {models}")
    return form.format(models=models, name=name, response=spec.get("response"))


def _vocabulary(spec: StoredSpec) -> str:
    if "unit" in spec or spec.get("objective", "jsd") not in ("jsd", "cloze", "cosine"):
        return ""
    if words := spec.get("vocabulary"):
        over = f"a list of {counted(len(words), 'word')}"
    elif size := spec.get("vocabulary_size"):
        over = f"the {size:,} commonest words of {_SUBTLEX}"
    else:
        return ""
    bound = error_bound(spec)
    within = f"to within {bound:g} in total variation" if bound else "exactly"
    if spec.get("screening", 0) > bound:
        return (
            f"The distributions were over {over}. Approximations of them guided the search, and "
            f"those behind its results' scores were computed {within}."
        )
    return f"The distributions were over {over}{f', and each was computed {within}' * bool(bound)}."


def _search(spec: StoredSpec, record: Provenance | None, mentions: Mentions) -> Iterator[str]:
    is_beam = "beam" in spec and spec.get("strategy", "sweep") == "sweep"
    how = f"a beam search of width {spec['beam']}" if is_beam else "a hill climb"
    limits = [form.format(spec[f]) for f, form in _LIMITS.items() if spec.get(f) is not None]
    stop = f", and stopped at {joined(limits, 'or')}" if limits else ""
    yield f"Each run was {how} ({'; '.join(_settings(spec, is_beam))}){stop}."
    if record and record.proposer and spec.get("sampler") not in ("judge", "random", "average"):
        yield f"Its masked proposer of words was {mentions.model(record.proposer.name)}."
    if spec.get("fluency") is False:
        yield "No judge required the results to be fluent."
    elif record and record.judge:
        judge = f"A separate model, {mentions.model(record.judge.name)}, served as the judge"
        if (sure := spec.get("strictness")) is None:
            yield f"{judge} of fluency."
        else:
            yield (
                f"{judge}: a run returned a new sentence only if the judge gave it a probability "
                f"of at least {sure:g} of being grammatical, complete and sensible."
            )
        if "sampler" not in spec and not record.proposer:
            yield "The judge also proposed words."


def _settings(spec: StoredSpec, is_beam: bool) -> Iterator[str]:
    if not is_beam and "acceptance" in spec:
        yield f"{spec['acceptance']} acceptance"
    if sampler := spec.get("sampler"):
        yield "words proposed by the judge" if sampler == "judge" else f"the {sampler} sampler"
    if len(edits := spec.get("edits", EDIT_KINDS)) < len(EDIT_KINDS):
        yield f"edits limited to {joined(edits)}"
    yield from (form.format(_listed(spec[f])) for f, form in _SETTINGS.items() if spec.get(f))
    if keep := spec.get("keep"):
        yield "the first word kept" if keep == 1 else f"the first {keep} words kept"
    if blocked := spec.get("blocked_words"):
        yield counted(len(blocked), "blocked word")
    yield f"random seed {spec['seed']}"


def _kind_of(item: Item, stand_in: str | None) -> str:
    if item.prefix:
        is_pair = " vs " in item.group and ": " not in item.group
        return "A cloze item was a sentence's beginning, and its controversy was " + (
            f"the lead in log-likelihood that {stand_in}, standing in for participants, expected "
            "either of two models to have on the next word."
            if stand_in and is_pair
            else "the models' disagreement about the next word."
        )
    if len(item.sentences) == 1:
        return "A sentence's controversy was its value on this objective."
    if seed_beside(item):
        return (
            "Written sentences were paired with their seeds, and a pair's controversy was the fall "
            "in log-probability under the rejecting model."
        )
    margin = "pair's controversy was the smaller of the two models' opposite preferences."
    if not item.group.endswith(NATURAL):
        return (
            f"The two sentences written from a seed in opposite directions were paired; a {margin}"
        )
    return f"A natural {margin}"


def _selection(chosen: StimulusSet) -> Iterator[str]:
    settings, pool = chosen.settings, chosen.pool
    offered = sum(item.group != CONTROL for item in pool.candidates)
    groups = len({item.group for item in chosen.items})
    spread = f", shared evenly among {groups} groups by the models or targets that they concerned"
    controls = counted(len(chosen.controls), "natural control item")
    yield (
        f"From {counted(offered, 'candidate')}, mixed-integer programming selected "
        f"{counted(len(chosen.items), 'item')} for their total controversy"
        f"{spread * (settings.balance and groups > 1)}"
        f"{f', and added {controls}' * bool(chosen.controls)}."
    )
    if settings.max_overlap < 1:
        share = percent(settings.max_overlap)
        yield f"No sentence shared more than {share} of its words with one of another item."
    if chosen.vetoed:
        yield f"We had vetoed {counted(len(chosen.vetoed), 'candidate')} by hand."
    if chosen.kept:
        yield f"The selection had to keep {counted(len(chosen.kept), 'item')} of an earlier one."
    if edited := sum(item.edited for item in (*chosen.items, *chosen.controls)):
        yield f"In {counted(edited, 'item')}, a sentence had been edited by hand and scored again."


def _matching(chosen: StimulusSet, mentions: Mentions) -> Iterator[str]:
    settings, pool = chosen.settings, chosen.pool
    are_several = settings.balance and len({item.group for item in chosen.items}) > 1
    if not (are_several or chosen.controls):
        return
    who = joined(["the groups" if are_several else "items", *["controls"] * bool(chosen.controls)])
    length, scale = settings.length_tolerance, "Zipf scale (van Heuven et al., 2014)"
    bounds = [
        f"{length:g} word{'s' * (length != 1)} in length",
        f"{settings.frequency_tolerance:g} on the {scale} in word frequency from {_SUBTLEX}",
    ]
    if pool.judge:
        judge = mentions.model(pool.judge)
        bounds.append(f"{settings.fluency_tolerance:g} nats per word in surprisal under {judge}")
    of = " of their prefixes" * (pool.task == "cloze")
    yield f"Among {who}, the means{of} differed by at most {joined(bounds)}."
    names = {"length": "length in words", "frequency": "word frequency", "fluency": "surprisal"}
    if criteria := [
        f"{names.get(one.name, one.name)} "
        + (f"(within {one.tolerance:g})" if one.tolerance else "(exactly)")
        for one in criteria_of(pool.candidates, settings)
    ]:
        matched, count = chosen.count_matched(), len(chosen.items)
        who = "They were" if matched == count else f"For {matched} of the {count} items, they were"
        yield f"{who} also matched item by item on {joined(criteria)}."


def _listed(value: object, word: str = "and") -> str:
    if not isinstance(value, list):
        return str(value)
    *others, last = (f"{one:g}" if isinstance(one, float) else str(one) for one in value)
    return f"{', '.join(others)} {word} {last}" if others else last
