import json
import re
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.study.matching import features_of
from contrasent.study.offers import cuts_of
from contrasent.tasks.mine import MineSpec
from tests.support.fakes import SEEDS, in_process, spec_for
from tests.support.study import LOOSE, chosen, item, pair, saved, sentence, triplets

FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in LOOSE.items()]
UNJUDGED = ["--judge=none", *FLAGS[:2]]


def ids(made):
    return {one.id for one in (*made.items, *made.controls)}


@settings(max_examples=25)
@given(st.integers(0, 9999))
def test_the_solver_finds_what_trying_every_set_finds(seed):
    rng = np.random.default_rng(seed)
    groups = [
        [
            item(5 * g + n, name, rng.random(), rng.integers(4, 9), loss=rng.normal(4))
            for n in range(5)
        ]
        for g, name in enumerate(["a vs b", "a vs c", "control"])
    ]
    twin = groups[1][0] = groups[1][0].model_copy(update={"sentences": groups[0][0].sentences})
    features = {one.id: features_of(one) for group in groups for one in group}

    def allowed(*parts):
        def spread(feature):
            return np.ptp([fmean(features[one.id][feature] for one in part) for part in parts])

        matched = spread("length") <= 0.5 + 1e-9 and spread("fluency") <= 0.4
        return matched and not (twin in parts[1] and groups[0][0] in parts[0])

    twos = [list(combinations(group, 2)) for group in groups]
    totals = [
        sum(one.controversy for one in a + b)
        for a in twos[0]
        for b in twos[1]
        if any(allowed(a, b, c) for c in twos[2])
    ]
    pool, wishes = [one for group in groups for one in group], {"controls": 2}
    wishes |= {"length_tolerance": 0.5, "fluency_tolerance": 0.4}
    if not totals:
        with pytest.raises(
            InputError, match=r"matching the groups on \w+( and \w+)? binds"
        ) as refusal:
            chosen(pool, 4, **wishes)
        remedy = re.findall(r"`(\w+)_tolerance=([\d.]+)`", str(refusal.value))
        assert len(chosen(pool, 4, **wishes | {f"{f}_tolerance": x for f, x in remedy}).items) == 4
        return
    made = chosen(pool, 4, **wishes)
    assert allowed(made.items[:2], made.items[2:], made.controls)
    assert sum(one.controversy for one in made.items) == pytest.approx(max(totals), rel=2e-4)


def test_groups_are_balanced_to_within_one_unless_told_not_to_be():
    pool = [item(n, f"group {n % 3}", controversy=n % 3) for n in range(30)]
    assert sorted(group.items for group in chosen(pool, 8).groups) == [2, 3, 3]
    assert [(g.group, g.items) for g in chosen(pool, 8, balance=False).groups] == [("group 2", 8)]


def test_word_frequency_is_matched_on_the_zipf_scale():
    common, rare = "The man was in there.", "Zebras nibble cumbersome turnips zzyzx."
    assert features_of(item(0, sentences=["The didn't"]))["frequency"] == pytest.approx(
        7.5, abs=0.05
    )
    pool = [item(0, sentences=[rare], controversy=9), item(1, sentences=[common])]
    pool.append(item(2, "control", sentences=["It is not for you."]))
    assert ids(chosen(pool, 1, controls=1)) == {"i0", "i2"}
    assert ids(chosen(pool, 1, controls=1, frequency_tolerance=1)) == {"i1", "i2"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"sentences": ["The dog ran home fast."]}, {"sentences": ["Fast, the DOG ran away!"]}),
        ({"prefix": "The dog"}, {"prefix": "the dog,"}),
        ({"prefix": "The dog ate the"}, {"prefix": "The dog ate"}),
        ({"sentences": [sentence(7), sentence(8)]}, {"sentences": [sentence(9), sentence(7)]}),
    ],
)
def test_near_duplicates_are_never_both_chosen(first, second):
    pool = [item(0, controversy=3, **first), item(1, controversy=2, **second), item(2)]
    assert ids(chosen(pool, 2)) == {"i0", "i2"}
    with pytest.raises(InputError, match=r"near-duplicates binds, leaving 2 of 3 for a vs b"):
        chosen(pool, 3)


@pytest.mark.parametrize(
    ("count", "wishes", "cause"),
    [
        (7, {}, "6 candidates for 7 items"),
        (4, {}, "balance over models binds: a vs c needs 2 items, and has 1"),
        (2, {"vetoed": ["i5"]}, "a vs c needs 1 items, and has 0"),
        (2, {"controls": 2}, "make 1 controls, not 2"),
        (2, {"kept": ["i0", "i1"]}, "give `afresh=True`"),
        (2, {"kept": ["i4"], "length_tolerance": 1}, r"`length_tolerance=4\.01`; or give `afresh"),
    ],
)
def test_an_impossible_request_names_what_binds(count, wishes, cause):
    pool = [*map(item, range(4)), item(4, length=10), item(5, "a vs c"), item(6, "control")]
    with pytest.raises(InputError, match=cause):
        chosen(pool, count, **wishes)


def test_two_hundred_items_of_two_thousand():
    rng = np.random.default_rng(0)
    words = np.array([sentence(n, 12).lower()[:-1].split() for n in range(200)]).ravel()
    pool = [
        item(0, group, rng.random(), loss=rng.normal(mean, 0.6)).model_copy(
            update={
                "id": f"{group}{n}",
                "sentences": [" ".join(rng.choice(words, rng.integers(6, 13)))],
            }
        )
        for group, mean in (("a", 4.4), ("b", 5), ("c", 5.2), ("control", 4))
        for n in range(500)
    ]
    made = chosen(pool, 200, controls=50, length_tolerance=0.2, fluency_tolerance=0.1)
    assert (len(made.items), len(made.controls), made.warnings) == (200, 50, [])
    assert np.ptp([group.fluency for group in made.groups]) <= 0.1 + 1e-6
    assert fmean(one.controversy for one in made.items) > 0.85


@pytest.fixture
def select(cli, tmp_path):
    def run(*arguments, status=0):
        done = cli("select", *arguments, "--json", "--output", tmp_path / "set.json")
        assert done.status == status, done.err
        return json.loads(done.out) if status == 0 else done.err

    return run


def test_a_triplet_gives_its_new_sentences_or_each_with_its_seed(select, tmp_path):
    path = saved(triplets(), tmp_path / "pairs.json")
    seeds = {result.seed_sentence for result in triplets().results}
    for against, natural in (("synthetic", 0), ("seed", 1)):
        made = select(path, "--items=6", f"--against={against}", *UNJUDGED)
        assert [group["items"] for group in made["groups"]] == [
            *([1] * 6 if natural else [2] * 3),
            1,
        ]
        assert not any("naturalness" in warning for warning in made["warnings"])
        for one in made["items"]:
            assert len(seeds.intersection(one["sentences"])) == natural
            (a1, a2), (b1, b2) = (one["log_probs"][model] for model in one["preferred_by"])
            assert (a1 > a2, b2 - b1 >= one["controversy"] - 1e-9 > 0) == (True, True)
        assert seeds >= set(made["controls"][0]["sentences"])


def test_a_veto_refills_and_keeps_the_rest(select, tmp_path):
    first = select(saved(triplets(), tmp_path / "p.json"), "--items=6", *UNJUDGED)
    (tmp_path / "p.json").unlink()
    before = [one["id"] for one in first["items"] + first["controls"]]
    (tmp_path / "vetoes.txt").write_text(first["items"][2]["sentences"][1])
    second = select(
        tmp_path / "set.json", "--veto", before[0], "--veto-file", tmp_path / "vetoes.txt"
    )
    after = {one["id"] for one in second["items"] + second["controls"]}
    assert (len(after), set(before) - after) == (7, {before[0], before[2]})
    third = select(tmp_path / "set.json", "--afresh", "--items=9")
    assert set(third["vetoed"]) == {before[0], before[2]}
    assert not {one["id"] for one in third["items"]} & set(third["vetoed"])
    assert "no item has the id" in select(tmp_path / "set.json", "--veto=i000", status=2)


def test_a_sentence_is_cut_where_a_next_word_is_due(select, tmp_path):
    found = in_process(spec_for(*SEEDS))
    ends = [[9, 9, *result.positions[2:-1], 9] for result in found.results]
    results = [
        r.model_copy(update={"positions": p}) for r, p in zip(found.results, ends, strict=True)
    ]
    path = saved(found.model_copy(update={"results": results}), tmp_path / "s.json")
    by_text = {result.sentence: result for result in results}
    for least, flags in ((3, UNJUDGED), (5, ["--min-prefix=5", *UNJUDGED])):
        made = select(path, "--items=5", *flags)
        for one in made["items"]:
            result = by_text[one["sentences"][0]]
            cut = least + np.argmax(result.positions[least - 1 : -1])
            assert one["prefix"] == " ".join(result.sentence.split()[:cut])
            assert one["controversy"] == result.positions[cut - 1]
        by_cut = select(path, "--items=1", *flags)
        peak = max(value for result in results for value in result.positions[least - 1 : -1])
        assert by_cut["items"][0]["controversy"] == peak
        assert any(one["group"] == "control" for one in made["pool"]["candidates"])
        for one in made["pool"]["candidates"]:
            assert least <= len(one["prefix"].split()) < len(one["sentences"][0].split())


@pytest.mark.parametrize("end", [".", '!"', "…", "。", "\uff01", "\uff1f", "؟", "।"])
def test_no_cut_follows_the_end_of_a_sentence_within_a_text(end):
    assert list(cuts_of(Sentence.parse(f"We all went, home{end} Then it rained."), 3)) == [3, 5, 6]


def test_an_earlier_sets_cut_after_the_last_word_stays_only_if_it_is_kept():
    pool = [item(0, controversy=9, prefix=sentence(0)[:-1]), item(1, prefix=sentence(1, 4)[:-1])]
    assert [ids(chosen(pool, 1, "cloze", kept=kept)) for kept in ([], ["i0"])] == [{"i1"}, {"i0"}]


def test_cloze_items_are_matched_on_what_people_see():
    texts = {"sentences": ["It was a cumbersome turnip for zebras."], "prefix": "It was a"}
    assert features_of(item(0, **texts)) == features_of(item(0, sentences=["It was a."]))


def test_an_items_seed_is_no_control_beside_it(select, tmp_path):
    singles = in_process(spec_for(*SEEDS))
    for found, count in ((singles, 8), (triplets(), 3)):
        path = saved(found, tmp_path / "found.json")
        made = select(path, f"--items={count}", "--controls=3", "--max-overlap=1", *UNJUDGED)
        written = {text for one in made["items"] for text in one["sentences"]}
        seeds = {result.seed_sentence for result in found.results if result.sentence in written}
        assert seeds
        assert not seeds & {text for one in made["controls"] for text in one["sentences"]}
    path = saved(singles, tmp_path / "found.json")
    said = select(path, "--items=10", "--controls=3", "--max-overlap=1", *UNJUDGED, status=2)
    assert "seed is no control" in said


def test_a_judge_reads_what_has_no_loss_and_a_corpus_gives_controls(cli, select, cohort, tmp_path):
    mined = in_process(
        MineSpec(sentences=SEEDS, models=["a", "b"], vocabulary_size=9, objective="cosine")
    )
    path = saved(mined, tmp_path / "mined.json")
    assert "add some with --natural" in select(path, "--items=4", "--judge=none", status=2)
    (tmp_path / "corpus.txt").write_text("???\nThe cat sat down\n")
    made = select(
        path, "--items=4", "--judge", cohort[0], "--natural", tmp_path / "corpus.txt", *FLAGS
    )
    read = cli("surprisal", "--model", cohort[0], "--json", "The cat sat")
    expected = -json.loads(read.out)["results"][0]["log_prob"] / 3
    assert made["controls"][0]["loss"] == pytest.approx(expected, abs=1e-3)
    (tmp_path / "corpus.txt").write_text("The cat sat down\nA cow lay low\n")
    flags = ["--judge", cohort[0], "--natural", tmp_path / "corpus.txt", *FLAGS]
    made = select(saved(triplets(), path), "--items=3", *flags)
    (own,) = (one for one in made["pool"]["candidates"] if "A cow lay low" in one["sentences"])
    read = cli("surprisal", "--model", cohort[0], "--json", "The cat sat down.", "A cow lay low.")
    expected = -fmean(result["log_prob"] for result in json.loads(read.out)["results"]) / 4
    assert own["loss"] == pytest.approx(expected, abs=1e-3)


def test_files_that_make_no_one_set_are_refused(select, tmp_path):
    pairs = saved(triplets(), tmp_path / "pairs.json")
    singles = saved(in_process(spec_for(SEEDS[0])), tmp_path / "singles.json")
    assert "pairs.json has pairs, and singles.json sentences" in select(
        pairs, singles, "--items=2", status=2
    )
    assert "--items 200" in select(pairs, status=2)
    pairs.write_text('{"format": 2}')
    assert "newer contrasent" in select(pairs, "--items=2", status=2)


def test_a_vetoed_pair_does_not_come_back_in_another_group():
    twins = [
        pair(0, controversy=5),
        pair(0, "a vs c", controversy=5).model_copy(update={"id": "x"}),
    ]
    assert ids(chosen([*twins, pair(1)], 1, vetoed=["i0"], balance=False)) == {"i1"}


def test_a_set_in_which_one_model_has_the_natural_sentences_must_be_asked_for(select, tmp_path):
    one_way = [run for run in triplets().results if (run.accept, run.reject) == ("a", "b")]
    path = saved(triplets().model_copy(update={"results": one_way}), tmp_path / "p.json")
    assert "both ways round, or give --against" in select(path, "--items=3", *UNJUDGED, status=2)
    warning = select(path, "--items=3", "--against=seed", *UNJUDGED)["warnings"][-1]
    assert warning.startswith("b prefers the natural sentence in 3 items, and a in 0")
    for flag in ("--against=seed", "--min-prefix=2", "--column=text", "--fluency-tolerance=1"):
        assert "has no effect" in select(tmp_path / "set.json", flag, status=2)
