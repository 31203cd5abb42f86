"""A study's Methods, in prose for a paper. It says only what the manifest and the findings hold."""

from collections.abc import Iterator, Sized

from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.protocols import LEFT_TO_RIGHT
from contrasent.io.ratings import HIGHEST, LOWEST, RIGHT
from contrasent.study.cloze import TEMPERATURES
from contrasent.study.documents import Manifest
from contrasent.study.findings import NORMS
from contrasent.study.lists import lists_of
from contrasent.study.materials import materials
from contrasent.study.phrases import Mentions, counted, joined, percent
from contrasent.study.ratings import SPLITS
from contrasent.study.reports import Analysis, Ratings
from contrasent.study.significance import FEWEST

_TASKS = {"accuracy": "choice", "log_likelihood": "cloze", "rating": "rating"}
_DOINGS = {
    "choice": "chose one of two sentences",
    "cloze": "saw the beginning of a sentence and gave a next word",
    "rating": f"rated one sentence on a scale from {LOWEST} to {HIGHEST}",
}
_ON_OUR_PAGE = {
    "choice": "chose which of two sentences they were more likely to meet",
    "cloze": "saw the beginning of a sentence and typed the word that they expected next",
    "rating": f"rated a whole sentence from {LOWEST} (very unnatural) to {HIGHEST} (very natural)",
}
_CATCHES = {
    "choice": "a plain sentence was set against its own words in scrambled order",
    "cloze": "a sentence lacked its predictable last word",
    "rating": "a plain sentence was to be rated {} to {}, or a scrambled one {} to {}".format(
        *RIGHT["high"], *RIGHT["low"]
    ),
}
_CEILINGS = {
    "accuracy": "the accuracy of the majority's choice",
    "correlation": "the correlation with the mean response over participants",
    "log_likelihood": "the log of an answer's share among all answers to its item",
}


def set_behind(found: Analysis | Ratings, manifest: Manifest | None) -> Manifest | None:
    """A set that has none of the items only lent its models."""
    return manifest if found.in_set else None


def methods(found: Analysis | Ratings, manifest: Manifest | None) -> str:
    """Paragraphs on the stimuli, the procedure and the analysis, between empty lines."""
    mentions, manifest = Mentions(), set_behind(found, manifest)
    paragraphs = (
        materials(manifest.set, mentions) if manifest else (),
        [*_procedure(found, manifest), *_participants(found, manifest)],
        _of_ratings(found) if isinstance(found, Ratings) else _of_models(found, mentions),
    )
    return "\n\n".join(filter(None, (" ".join(filter(None, own)) for own in paragraphs)))


def _procedure(found: Analysis | Ratings, manifest: Manifest | None) -> Iterator[str]:
    if found.subjects is None or (task := _TASKS.get(found.measure)) is None:
        return
    # A bare set has no files, and tells nothing of how it was run.
    if not (manifest and manifest.files and manifest.task == task):
        yield f"On each trial, participants {_DOINGS[task]}."
        if found.catch_trials:
            yield f"Each met up to {counted(found.catch_trials, 'catch trial')}."
        return
    design, wording = manifest.design, manifest.wording
    if found.hosted:
        before = ["agreeing to a consent form"] * bool(wording.consent.strip())
        before += [f"doing {counted(len(wording.practice), 'practice trial')}"] * bool(
            wording.practice
        )
        after = f", after {joined(before)}" * bool(before)
        yield f"Participants did the experiment in a web browser{after}."
    yield f"On each trial, participants {(_ON_OUR_PAGE if found.hosted else _DOINGS)[task]}."
    lists = lists_of(manifest.set, design, manifest.catch_sentences)
    sizes = joined(sorted({len(own) for own in lists}), "or")
    parts = f", each with one of {design.parts} parts of the items" * (design.parts > 1)
    yield f"The design had {len(lists)} lists of {sizes} trials{parts}."
    turned = "swapping the sides" if task == "choice" else "showing each pair's other sentence"
    yield (
        "Half of the lists were in random order, and the others reversed these"
        f"{f', {turned}' * (manifest.set.pool.task == 'choice')}."
    )
    if catches := sum(row["group"] == CATCH for row in lists[0]):
        yield f"A list included {counted(catches, 'catch trial')}, in which {_CATCHES[task]}."


def _participants(found: Analysis | Ratings, manifest: Manifest | None) -> Iterator[str]:
    noun = "sentence" if found.measure == "correlation" else "item"
    items = counted(found.items, noun)
    if isinstance(found, Ratings) and len(found.sentences) != found.items:
        items = f"{counted(len(found.sentences), 'sentence')} from {items}"
    if found.subjects is None:
        files = [one.file for one in found.provenance.inputs] if found.provenance else []
        yield f"We used cloze norms for {items}{' (Peelle et al., 2020)' * (NORMS in files)}."
    elif isinstance(found, Analysis) and found.measure == "correlation":
        is_named = any(one.subject for one in found.by_subject)
        whose = f" of {counted(found.subjects, 'participant')}" * is_named
        yield f"We analysed the responses{whose} to {items}."
    else:
        least = percent(found.settings.min_catch)
        left_out: dict[str, Sized] = {
            "who did not finish": found.unfinished,
            "whom we excluded by hand": found.excluded_by_lab,
            f"who got less than {least} of the catch trials right": found.excluded,
        }
        reasons = joined(f"{len(who)} {why}" for why, who in left_out.items() if who)
        after = f", after leaving out {reasons}" * bool(reasons)
        yield f"We analysed the data of {counted(found.subjects, 'participant')}{after}."
        if found.catch_trials and found.settings.min_catch and not found.excluded:
            yield f"All of them got at least {least} of the catch trials right."
        without = f", not counting {counted(found.unanswered, 'unanswered trial')}"
        trials = counted(found.trials, "trial")
        yield f"This gave {trials} on {items}{without * bool(found.unanswered)}."
    if manifest and found.in_set < found.items:
        yield f"Of these {noun}s, {found.in_set:,} belonged to the set described above."
    if isinstance(found, Analysis) and any(one.group == CONTROL for one in found.groups):
        yield "Control items were scored apart, and had no part in these counts or in the tests."


def _of_models(found: Analysis, mentions: Mentions) -> Iterator[str]:
    sources, names = found.provenance, [one.model for one in found.models]
    contenders = sources.contenders if sources else []
    mentions.know(sources.models if sources else ())
    given = sorted({*names} - {one.name for one in contenders})
    models = mentions.models([*(one.model for one in contenders), *given])
    yield f"Using contrasent {found.version}, we evaluated {models}."
    if found.measure == "accuracy":
        yield mentions.readouts((one.model, one.readout) for one in contenders if one.readout)
        if given and contenders:
            yield f"The log-probabilities under {joined(given)} were supplied with the data."
        elif given and sources:
            yield "Their log-probabilities were supplied with the data."
        yield (
            "A model's accuracy was the share of trials on which it gave the chosen sentence the "
            "higher probability, with a tie counted as a half."
        )
    elif found.measure == "correlation":
        states = joined(
            f"layer {one.layer} of {one.model} ({one.pooling} pooling)" for one in contenders
        )
        responses = counted(len(contenders[0].responses), "response") if contenders else "responses"
        yield f"Linear maps predicted {responses} to a sentence from {states or 'hidden states'}."
        yield (
            "Sentences that a map recorded having been fitted on were left out. A map's score was "
            "the Pearson correlation between predicted and measured values over sentences, "
            "averaged over responses, with jackknife pseudo-values as the sentences' scores."
        )
    else:
        yield from _of_cloze(found)
        if any(mentions.family(name) == "masked" for name in names):
            yield "A masked model predicted the word at a mask after the prefix."
    yield from _tails(found)
    yield _averaging(found, "Scores")
    if found.ceiling:
        smoothed = ", which was smoothed by a Pitman-Yor process (Pitman & Yor, 1997),"
        own = "the answer itself" if found.subjects is None else "the participant's own data"
        yield (
            f"The noise ceiling was {_CEILINGS[found.measure]}. Its upper bound included {own}, "
            f"and its lower bound{smoothed * (found.measure == 'log_likelihood')} did not."
        )
    if found.comparisons:
        yield from _tests(found)


def _tails(found: Analysis) -> Iterator[str]:
    """What follows a mask shapes every word that is predicted from the left."""
    if (sources := found.provenance) is None or found.measure == "correlation":
        return
    onward = {one.model for one in sources.contenders if one.readout == LEFT_TO_RIGHT}
    for info in {info.name: info for info in sources.models}.values():
        is_onward = info.name in onward or found.measure == "log_likelihood"
        if info.family == "masked" and info.tail and is_onward:
            yield f"For {info.name}, the mask was followed by “{' '.join(info.tail)}”."


def _of_cloze(found: Analysis) -> Iterator[str]:
    yield (
        "An answer was reduced to its first word, and its punctuation, case and spelling were "
        "normalised without the models' help."
    )
    if (outside := found.out_of_vocabulary) and outside.answers:
        yield (
            f"We left out for all models the {percent(outside.share)} of answers that were no "
            "word, or that some model could not spell."
        )
    yield "A model's score was its log-probability of the whole word, given that a word came next."
    if found.items >= FEWEST:
        yield (
            f"Each model had a temperature on words' first tokens, from {min(TEMPERATURES):g} to "
            f"{max(TEMPERATURES):g}, which was fitted for each item to all the other items."
        )


def _averaging(found: Analysis | Ratings, what: str) -> str:
    draws = f"{found.settings.resamples:,} bootstrap resamples"
    if found.subjects is None:
        return (
            f"{what} were weighted by the answers' shares and averaged over items, with 95% "
            f"intervals from {draws} of items."
        )
    if found.subjects == 1:
        return f"The 95% intervals came from {draws} of items."
    return (
        f"{what} were averaged within and then across participants, with less weight for anyone "
        f"who had under half the median number of trials; 95% intervals came from {draws} of both "
        "participants and items."
    )


def _tests(found: Analysis) -> Iterator[str]:
    skew = ["a t test corrected for skewness (Hall, 1992)"] * (found.measure == "log_likelihood")
    tests = joined(["a t test", "a sign-flip test", *skew])
    if found.subjects is None:
        yield f"Models were compared over items by {tests}; we took the largest two-sided p."
    else:
        yield (
            "The difference between two models was tested with participants and items as random "
            f"effects (min F'; Clark, 1973), and also over each alone by {tests}; we took the "
            "largest two-sided p."
        )
    alpha, pairs = f"{found.settings.alpha:g}", len(found.comparisons)
    yield (
        f"A model won if it beat every other at a false discovery rate of {alpha} over the "
        f"{pairs} comparisons (Benjamini & Hochberg, 1995)."
        if pairs > 1
        else f"A model won if it beat the other at p < {alpha}."
    )


def _of_ratings(found: Ratings) -> Iterator[str]:
    yield (
        f"Using contrasent {found.version}, we computed each sentence's mean rating, its standard "
        "deviation, and its mean after z-scoring within participants."
    )
    yield _averaging(found, "For each group of sentences, ratings")
    if len(found.sentences) > found.items:
        yield "The two sentences of a pair counted as one item."
    if found.contrast:
        seeds = " (including seeds)" * any(one.origin == "seed" for one in found.sentences)
        yield (
            f"Written sentences were compared with natural ones{seeds}, treating participants and "
            "items as random effects (min F'; Clark, 1973), and also by a paired t test over "
            "participants and Welch's t test over items; we took the largest two-sided p, at a "
            f"level of {found.settings.alpha:g}."
        )
    if found.reliability is not None:
        yield (
            f"The reliability of the sentences' means was {found.reliability:.2f}: their mean "
            f"correlation between halves of the participants in {SPLITS} random splits, with the "
            "Spearman-Brown correction (Brown, 1910; Spearman, 1910)."
        )
