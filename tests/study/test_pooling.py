"""What a user adds to results, on its way into a set: columns, and edits by hand."""

import pandas as pd
import pytest

from contrasent import study
from contrasent.core.errors import InputError
from contrasent.study.documents import StimulusSet
from contrasent.tasks.natural_pairs import NaturalPairsSpec
from contrasent.tasks.pairs import PairLogProbs
from tests.study.test_standin import HashLab, scored
from tests.support.fakes import in_process, pairs_for, spec_for
from tests.support.study import saved, sentence, table

SEEDS = [sentence(n) for n in range(8)]
COLUMNS = {"ID": [f"s{n}" for n in range(8)], "kind": list("xyxyxyxy")}
IDS = dict(zip(SEEDS, COLUMNS["ID"], strict=True))
NEW, NEWER = sentence(50), sentence(51)


def select(results, **options):
    usual = {"items": 2, "controls": 0, "judge": "none", "frequency_tolerance": 99}
    return study.select(results, lab=HashLab(), **usual | {"length_tolerance": 99} | options)


@pytest.fixture(scope="module")
def jobs():
    natural = NaturalPairsSpec(sentences=SEEDS, models=["a", "b"], columns=COLUMNS)
    return {
        "pairs": in_process(
            pairs_for(*SEEDS, models=["a", "b"], max_evaluations=60, columns=COLUMNS)
        ),
        "natural": in_process(natural),
        "written": in_process(spec_for(*SEEDS, columns=COLUMNS)),
        "cut again": scored("abc", columns=COLUMNS),
    }


KINDS = [
    *((kind, {}) for kind in ("pairs", "natural", "written", "cut again")),
    ("pairs", {"against": "seed"}),
]


def edited(found, text, place=0, **scores):
    """With another first sentence in one result."""
    old = found.results[place]
    own = {"sentences": (text, old.sentences[1])} if old.ENDS[1:] else {"sentence": text}
    results = list(found.results)
    results[place] = old.model_copy(update={"edited_from": list(old.texts()), **own, **scores})
    return found.model_copy(update={"results": results})


def holders(made, text):
    return [one for one in made.pool.candidates if text in one.sentences and one.group != "control"]


@pytest.mark.parametrize(("kind", "options"), KINDS)
def test_every_item_has_its_seeds_columns(jobs, kind, options):
    found = jobs[kind]
    made = select(found, **options)
    ids = IDS | {r.sentence: r.id for r in found.results if kind != "natural"}
    for one in made.pool.candidates:
        assert one.columns["ID"] == [ids[text] for text in one.sentences]
    first = made.items[0].columns["ID"]
    assert made.rows()[0]["input_ID"] == " | ".join(dict.fromkeys(first))
    assert f"{made.items[0].id}       {first[0]}" in made.text()

    # As an early release stored it.
    bare = made.model_dump()
    for one in bare["pool"]["candidates"]:
        del one["columns"]
    assert select(StimulusSet(**bare)).pool == made.pool


def test_natural_sentences_bring_columns_and_the_first_value_counts(jobs, tmp_path):
    rows = [(NEW, "n1", ""), (NEWER, "n2", 3), (NEW, "n3", 2), (SEEDS[0], "s0", 7)]
    frame = pd.DataFrame(rows, columns=["sentence", "id", "x"])
    for natural in (frame, table(tmp_path / "natural.csv", list(frame), rows)):
        made = select(jobs["written"], natural=natural)
        own = {one.sentences[0]: one.columns for one in made.pool.candidates}
        assert [str(own[text]["x"][0]) for text in (NEW, NEWER, SEEDS[0])] == ["2", "3", "7"]
        assert (own[NEW]["ID"], own[SEEDS[0]]["kind"]) == (["n1"], ["x"])
        assert made.warnings[0].startswith("1 sentences come twice with different values")
    again = select(made, natural=pd.DataFrame({"sentence": [NEW], "x": [5]}))
    own = next(one.columns for one in again.pool.candidates if one.sentences == [NEW])
    assert (own, again.warnings) == ({"ID": ["n1"], "x": [5]}, [])


def test_later_results_correct_an_earlier_sets_columns():
    first, second = (scored("ab", columns={"x": [value] * 8}) for value in (1, 2))
    made = select([select(first), second])
    assert ({one.columns["x"][0] for one in made.pool.candidates}, made.warnings) == ({2}, [])


@pytest.mark.parametrize(("kind", "options"), KINDS)
def test_an_edit_replaces_the_sentence_in_an_earlier_set_too(jobs, kind, options):
    found = jobs[kind]
    made = select(found, **options)
    own = made.items[0].sentences[0]
    place = next(n for n, result in enumerate(found.results) if result.texts()[0] == own)
    size = len(own.split())
    texts = [own, sentence(50, size), sentence(51, size)]
    for text in (*texts[1:], own):  # an edit, another of the same result, and neither
        later = found if text == own else edited(found, text, place)
        made = select([made, later], **options)
        assert [bool(holders(made, one)) for one in texts] == [one == text for one in texts]
        assert {one.edited for one in holders(made, text)} == {text != own}
        assert any("an edit replaced their text" in warning for warning in made.warnings)
        is_shown = any(one.edited for one in made.items)
        assert ("edited" in made.rows()[0], "(edited)" in made.text()) == (is_shown, is_shown)


@pytest.mark.parametrize(("kind", "options"), [KINDS[0], KINDS[1], KINDS[4]])
def test_an_edit_that_undoes_the_contrast_makes_no_item(jobs, kind, options):
    found = jobs[kind]
    unlikely = (-999, 0) if kind == "natural" else PairLogProbs(seed=0, synthetic=-999)
    made = select(edited(found, NEW, log_probs=dict.fromkeys("ab", unlikely)), items=1, **options)
    assert not holders(made, NEW)
    assert any("no longer rank their sentences oppositely" in one for one in made.warnings)


def test_a_triplet_needs_no_drop_from_the_seed_once_it_is_edited(jobs):
    assert holders(select(edited(jobs["pairs"], NEW, score=-1)), NEW)


def test_a_refusal_tells_of_the_results_that_made_no_item(jobs):
    first, *others = jobs["pairs"].results
    stood = first.model_copy(update={"sentence": first.seed_sentence, "score": 0})
    found = jobs["pairs"].model_copy(update={"results": [stood, *others]})
    with pytest.raises(InputError, match=r"for 8 items; .* make no item: .* still the seed"):
        select(found, items=8)


def test_results_of_which_edits_leave_nothing_are_refused(jobs):
    found = jobs["natural"].model_copy(update={"results": jobs["natural"].results[:1]})
    with pytest.raises(InputError, match="no item is left: 1 edited pairs"):
        select(edited(found, NEW, log_probs=dict.fromkeys("ab", (0, 1))))


def test_a_models_name_may_look_like_a_groups():
    class Renaming(HashLab):
        def info(self, model):
            return super().info(model[0])

        def ask(self, request, answer):
            return super().ask(request.model_copy(update={"model": request.model[0]}), answer)

    names = ["a vs z", "b: large", "c"]
    found = scored("abc")
    found = found.model_copy(update={"spec": found.spec | {"models": names}})
    loose = {"length_tolerance": 99, "frequency_tolerance": 99}
    made = study.select(found, items=3, judge="none", lab=Renaming(), **loose)
    assert [g.group for g in made.groups] == ["a vs z vs b: large", "a vs z vs c", "b: large vs c"]


def test_the_command_matches_draws_and_goes_on(cli, jobs, tmp_path):
    path, output = saved(jobs["pairs"], tmp_path / "pairs.json"), tmp_path / "set.json"
    flags = ["--items=2", "--controls=1", "--judge=none", "--frequency-tolerance=9"]
    said = cli("select", path, *flags, "--match=length,kinds").err
    assert "choose from length, frequency, fluency, ID, kind" in said
    assert "name a --judge" in cli("select", path, *flags, "--match=fluency").err
    figure = tmp_path / "balance.svg"
    done = cli("select", path, *flags, "--match=length,KIND", "--output", output, "--save", figure)
    assert "Matched item by item on length, kind." in done.out
    assert "kind: equal" in figure.read_text()
    made = StimulusSet.model_validate_json(output.read_bytes())
    (first, second) = (row for row in made.rows() if row["match"] == 1)
    assert (first["kind"], second["group"]) == (second["kind"], "control")
    assert select(made, controls=1).items == made.items
    assert "match" not in select(made, controls=1, match="none").rows()[0]


@pytest.mark.parametrize("match", [[], ["--match=length,frequency"]])
def test_a_first_small_set_is_told_the_flags_that_give_one(cli, tmp_path, match):
    (tmp_path / "natural.txt").write_text("It is what it is to us and to you.\n")
    found = saved(scored("ab"), tmp_path / "s.json")
    flags = [
        found,
        "--items=8",
        "--controls=1",
        "--judge=none",
        "--natural",
        tmp_path / "natural.txt",
    ]
    refused = cli("select", *flags, *match)
    remedy = refused.err.rpartition("or give ")[2].replace(" and ", " ").split()
    assert (
        refused.status,
        cli("select", *flags, *([] if "--match" in remedy else match), *remedy).status,
    ) == (2, 0)
    assert "--frequency-tolerance" in remedy


def test_a_set_whose_columns_do_not_fit_its_sentences_is_refused(cli, jobs, tmp_path):
    made = select(jobs["pairs"])
    short = made.items[0].model_copy(update={"columns": {"ID": ["s0"]}})
    path = saved(made.model_copy(update={"items": [short]}), tmp_path / "set.json")
    assert "a value for each of its sentences" in cli("select", path).err
