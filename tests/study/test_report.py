"""The report, and whether its Methods are true of each kind of study."""

import re
from dataclasses import replace

import pytest

from contrasent import study
from contrasent.io.materials import dump_map
from contrasent.io.text import InMemory
from contrasent.study.citations import references
from contrasent.study.documents import Source, read_manifest
from contrasent.study.materials import materials
from contrasent.study.phrases import Mentions
from contrasent.study.report import methods, report
from contrasent.tasks.compare import CompareSpec
from contrasent.tasks.dream import DreamSpec
from contrasent.tasks.mine import MineSpec
from contrasent.tasks.natural_pairs import NaturalPairsSpec
from contrasent.tasks.restyle import RestyleSpec
from tests.support.answers import HashLab, answers_to, as_csv, findings, plan
from tests.support.browser import browser, page_in
from tests.support.fakes import DATA, in_process, map_for, spec_for, sweep_for
from tests.support.study import LOOSE, item, pair, sentence, triplets, whole_set

MARKUP = '</title></style><script>boom()</script><img src=x onerror="boom()"> & café'
SEEDS = [sentence(n) for n in range(9)]
KNOWN = {"a": [-1, -2], "b": [-2, -1]}


def told(found, manifest, *phrases, never=()):
    """Each work that it cites must have its reference."""
    text = methods(found, manifest)
    assert [phrase for phrase in phrases if phrase not in text] == []
    prose = text.replace("[MASK] .", "")
    assert [phrase for phrase in (*never, "None", "{", "  ", " .") if phrase in prose] == []
    years = set(re.findall(r"\w+\.?, (?:19\d\d|20\d\d|n\.d\.)(?=[;)])", text))
    assert len(references(text, "1")) == len(years) + 1
    return text


def analysis(rows, chosen=None, **options):
    return study.analyze(as_csv(rows), chosen, lab=HashLab(), resamples=100, **options)


def test_choices_on_a_gateway():
    loose = {"judge": "none", "length_tolerance": 2, "frequency_tolerance": 9}
    first = study.select(triplets(), lab=HashLab(), items=6, controls=1, **loose)
    chosen = study.select(first, veto=[first.items[0].id], afresh=True, match=["length=1"])
    edited = [chosen.items[0].model_copy(update={"edited": True}), *chosen.items[1:]]
    wording = {"consent": "Agree?", "practice": ["One. | Two."]}
    manifest = plan(chosen.model_copy(update={"items": edited}), wording, catch=3)
    rows = answers_to(manifest, lambda *_: 1, 6, {0: "unfinished", 1: "excluded"}, careless=[2])
    told(
        findings(rows, manifest, HashLab(), alpha=0.01, min_catch=0.6)[0],
        manifest,
        *("from 10 seed sentences", "c (masked; revision 1)", "width 32", "60 evaluations"),
        *("No judge", "in opposite directions", "selected 6 items", "1 natural control item."),
        *("vetoed 1 candidate", "In 1 item, a sentence had been edited", "2 words in length"),
        *("item by item on length in words (within 1)", "Its masked proposer of words was"),
        "a consent form and doing 1 practice trial",
        *("2 lists of 10 trials", "3 catch trials", "data of 3 participants", "1 who did not"),
        *("1 whom we excluded", "1 who got less than 60%", "18 trials on 6 items"),
        *("100 bootstrap", "rate of 0.01 over the 3 comparisons"),
        never=["Prolific", "surprisal", "earlier"],
    )


def test_it_tells_how_many_items_had_a_partner_and_what_followed_a_mask():
    spec = NaturalPairsSpec(sentences=SEEDS, models=["a", "b"], top=3)
    natural = ["It is late now.", "We left quite early."]
    options = {"items": 2, "controls": 1, "match": ["length=9"], **LOOSE}
    chosen = study.select(in_process(spec), natural=natural, lab=HashLab(), **options)
    assert "Items without a partner: 1." in chosen.text()
    found = findings(answers_to(manifest := plan(chosen), lambda *_: 1, 2), manifest, HashLab())[0]
    found.provenance.models[0] = replace(found.provenance.models[0], tail=("[MASK]", "."))
    phrases = "For 1 of the 2 items, they were also matched", "mask was followed by “[MASK] .”"
    told(found, manifest, *phrases)


def test_a_bare_set_of_natural_pairs_tells_no_design():
    spec = NaturalPairsSpec(sentences=SEEDS, models=["a", "b"], readout="pll", top=2)
    chosen = study.select(in_process(spec), lab=HashLab(), items=2, judge="none")
    rows = answers_to(plan(chosen), lambda *_: 1, 2)
    told(
        analysis(rows, chosen),
        read_manifest(InMemory("set.json", chosen.content(".json"))),
        *("corpus of 9 sentences", "under a and b as a pseudo-log-likelihood", "A natural pair's"),
        *("up to 4 catch trials", "beat the other at p < 0.05"),
        never=["seed", "lists", "browser", "differed", "Benjamini"],
    )


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({"tolerance": 0}, "results' scores were computed exactly."),
        ({"screening": 1e-4}, "2009), and each was computed to within 0.0001 in total variation."),
        ({"screening": 0}, "(Brysbaert & New, 2009). Each run"),
    ],
)
def test_it_claims_a_bound_only_for_the_distributions_that_had_it(options, ending):
    spec = sweep_for(*SEEDS[:2], max_evaluations=5, beam=2, **options)
    chosen = study.select(in_process(spec), lab=HashLab(), items=1, controls=0, judge="none")
    assert ending in " ".join(filter(None, materials(chosen, Mentions())))


def test_an_early_releases_study():
    path = DATA / "format-5/manifest.json"
    found = study.analyze(sorted(DATA.glob("format-5/responses/*")), path, resamples=100)
    phrases = "prepared with contrasent 0.5.0.", "written from a seed", "width 6"
    told(found, read_manifest(path), *phrases, never=["natural pair", "judge", "browser"])


def test_cloze_answers_their_ratings_and_norms_that_only_borrow_the_models():
    results = in_process(sweep_for(*SEEDS, max_evaluations=20, beam=2, strictness=0.1))
    chosen = study.select(results, lab=HashLab(), items=6, controls=2, **LOOSE)
    manifest = plan(chosen)
    rows = answers_to(manifest, lambda who, _: ["cup", "door", "cup", "?"][who], 4)
    told(
        findings(rows, manifest, HashLab())[0],
        manifest,
        *("Jensen-Shannon", "Rakocevic", "the 12 commonest words", "at least 0.1 of being"),
        "guided the search, and those behind its results' scores were computed to within 0.0005 in",
        *("j, standing in", "their prefixes", "the 25% of answers", "temperature", "Hall", "Yor"),
    )
    rated = plan(chosen, rating=True)
    rows = answers_to(rated, lambda who, row: 1 + (who % 2 + len(row["sentence"])) % 7)
    phrases = "1 (very unnatural)", "scrambled one 1 to 3", "Welch", "Spearman-Brown"
    told(findings(rows, rated)[0], rated, *phrases, never=["evaluated", "won", "of a pair"])

    norms = [{"prefix": "It is a", "answer": word, "share": 0.5} for word in ("cup", "door")]
    never = ["stimuli", "participant", "Peelle", "temperature"]
    told(analysis(norms, chosen), manifest, "norms for 1 item.", "revision 1", never=never)


def test_without_a_set_it_tells_where_each_contender_came_from():
    rows = [{"subject": "s", "sentence1": SEEDS[0], "sentence2": SEEDS[1], "choice": 1}]
    options = {
        "log_prob_columns": "lp{n}_{model}",
        "models": ["a"],
        "readout": "chain",
        "orders": 3,
    }
    found = analysis([rows[0] | {"lp1_ngram": -1, "lp2_ngram": -2}], **options)
    phrases = "under a by the chain rule over 3", "under ngram were supplied", "1 participant."
    told(found, None, *phrases, never=["stimuli", "catch", "ceiling"])


def test_brain_responses(tmp_path):
    for layer in (1, 2):
        (tmp_path / str(layer)).write_bytes(dump_map(replace(map_for("a"), layer=layer)))
    rows = [{"sentence": text, "left": n % 4, "right": n**2} for n, text in enumerate(SEEDS)]
    found = analysis(rows, maps=[tmp_path / "1", tmp_path / "2"], responses=["left", "right"])
    phrases = "the responses to 9 sentences", "2 responses", "layer 2 of a (mean pooling)"
    told(found, None, *phrases, never=["On each trial", "1 participant", "catch"])


@pytest.mark.parametrize(
    ("spec", "phrases"),
    [
        (
            spec_for(*SEEDS, preset="thesis", blocked_words=["so"], edits=["replace"]),
            ["hill climb (discounted acceptance", "limited to replace", "1 blocked word"],
        ),
        (
            MineSpec(
                sentences=SEEDS, models=["a", "b"], objective="cosine", vocabulary=["a", "so"]
            ),
            ["9 sentences for the highest values of the mean cosine", "list of 2 words"],
        ),
        (
            CompareSpec(sentences=SEEDS, models=["a", "b"], grid={"beam": [2, 5]}),
            ["under 2 settings", "width 2", "width 5"],
        ),
        (
            DreamSpec(sentences=SEEDS, model="a", layer=2, unit=[0, 3], head=1, preset="paper"),
            ["unit 0 or 3 in attention head 1 of layer 2 of a", "400 gradient steps"],
        ),
        (RestyleSpec(sentences=SEEDS, model="a", style="0" * 64), ["style of a reference text"]),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_each_kind_of_job_is_told_by_its_own_settings(spec, phrases):
    chosen = whole_set([item(0), item(1)], "reading")
    sources = [Source(file="job.json", hash="0", spec=spec.model_dump(mode="json"))]
    pool = chosen.pool.model_copy(update={"sources": sources})
    manifest = plan(chosen.model_copy(update={"pool": pool}), rating=True)
    told(findings(answers_to(manifest, lambda *_: 4, 1), manifest)[0], manifest, *phrases)


def test_the_command_replaces_only_a_report(cli, tmp_path):
    files = [*DATA.glob("format-5/responses/*"), "--set", DATA / "format-5/set.json"]
    (path := tmp_path / "report.html").write_text("<!doctype html><title>Mine</title>")
    assert "another page" in cli("analyze", *files, "--report", path).err
    assert "end the name" in cli("analyze", *files, "--report", tmp_path / "report.pdf").err
    path.unlink()
    assert [cli("analyze", *files, "--report", path).status for _ in "12"] == [0, 0]
    assert "<h2>Methods</h2>" in path.read_text()


@pytest.mark.server
def test_the_page_is_whole_by_itself_and_markup_stays_text():
    def marked(n):
        about = {"columns": {MARKUP: [MARKUP + "ab"[n % 2]] * 2}, "log_probs": KNOWN}
        return pair(n, MARKUP, **about, **({} if n else {"sentences": [MARKUP, "Plain text."]}))

    chosen = whole_set([marked(n) for n in range(4)], "choice")
    with browser() as chromium, page_in(chromium) as page:
        for manifest in (plan(chosen, {"instructions": MARKUP}, rating=r) for r in (False, True)):
            rows = answers_to(manifest, lambda who, _: 1 + who % 2, 3, {0: "excluded"})
            rows = [row | {"subject": MARKUP + row["subject"]} for row in rows]
            page.set_content(report(findings(rows, manifest)[0], manifest).decode())
            for title in ("Results", "What was counted", "Instructions", "Stimuli"):
                assert MARKUP in page.locator(f"section:has(h2:text-is('{title}'))").inner_text()
            assert page.locator("script, link, [href], [src]:not([src^='data:'])").count() == 0
            assert page.locator("img").evaluate("image => image.naturalWidth") > 500
        assert not page.outside
