import numpy as np
import pytest
from scipy import stats

from contrasent.core.errors import InputError, ModelError
from contrasent.tasks.compare import CompareSpec
from tests.support.fakes import failing_on, hash_models, in_process, sweep_for

SEEDS = ["The dog saw the cat.", "We should leave early!", "It is far too late."]
SAMPLERS = ["masked", "random"]


def comparison(sentences=SEEDS, **fields):
    fields = {"search": {"max_evaluations": 10}, "grid": {"sampler": SAMPLERS}} | fields
    spec = CompareSpec(sentences=sentences, models=["a", "b"], vocabulary_size=12, **fields)
    return spec.with_defaults("a", "j")


def assert_estimates(estimate, values):
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.mean, estimate.low, estimate.high) == pytest.approx(
        (np.mean(values), *interval)
    )


def test_each_setting_gives_the_runs_of_its_own_job_and_their_t_intervals():
    found, gains = in_process(comparison()), []
    for sampler, row in zip(SAMPLERS, found.summary, strict=True):
        alone = in_process(
            sweep_for(*SEEDS, sampler=sampler, max_evaluations=10, judge="j")
        ).results
        runs = [run for run in found.results if run.setting == row.setting == f"sampler={sampler}"]
        extra = {"setting", "readings", "seconds"}
        assert [run.model_dump(exclude=extra) for run in runs] == [r.model_dump() for r in alone]
        gains.append(np.array([run.score - run.initial_score for run in alone]))
        assert_estimates(row.gain, gains[-1])
        assert_estimates(row.loss, [run.loss for run in alone])
        assert_estimates(row.readings, [run.readings for run in runs])
    assert found.summary[0].gain_over_first is None
    assert_estimates(found.summary[1].gain_over_first, gains[1] - gains[0])


def test_readings_count_the_prefixes_that_the_search_asked_for():
    models = hash_models()
    found = in_process(comparison(SEEDS[:1], grid={"sampler": ["average"]}), models)
    assert found.results[0].readings == sum(map(len, models["b"].batches[:-1]))


def test_copies_of_a_seed_count_as_one_in_the_interval():
    row = in_process(comparison(SEEDS[:1] * 3)).summary[0]
    assert (row.runs, row.gain.low, row.gain.high) == (3, None, None)


def test_a_grid_leaves_out_what_a_setting_ignores():
    grid = {"preset": ["default", "thesis"], "discount": [0.5, 0.7]}
    settings = comparison(grid=grid).settings
    assert [(s.label, s.acceptance, s.discount) for s in settings] == [
        ("preset=default", "greedy", 0.9),
        ("preset=thesis discount=0.5", "discounted", 0.5),
        ("preset=thesis discount=0.7", "discounted", 0.7),
    ]


def test_a_sweep_in_a_grid_leaves_out_the_acceptance_and_its_settings():
    search = {"acceptance": "discounted", "discount": 0.8}
    sweep, climb = comparison(grid={"strategy": ["sweep", "climb"]}, search=search).settings
    assert (sweep.strategy, sweep.discount, climb.discount) == ("sweep", 0.9, 0.8)


def test_a_plug_ins_option_varies_only_where_the_plug_in_is_used():
    grid = {"sampler": ["random", "own"], "own.size": [1, 2]}
    settings = comparison(grid=grid, search={"options": {"own": {"kind": "x"}}}).settings
    assert {setting.label: setting.options for setting in settings} == {
        "sampler=random": {},
        "sampler=own own.size=1": {"own": {"kind": "x", "size": 1}},
        "sampler=own own.size=2": {"own": {"kind": "x", "size": 2}},
    }


def test_long_values_get_short_and_distinct_labels():
    grid = {"blocked_words": [["word"] * 60, ["word"] * 61]}
    first, second = (setting.label for setting in comparison(grid=grid).settings)
    assert first != second
    assert len(first) == len(second) < 200


@pytest.mark.parametrize(
    "fields", [{"grid": {"fluency": [True, False]}}, {"grid": {"beam": [2, 4]}, "proposer": "a"}]
)
def test_the_sampler_does_not_vary_unasked(fields):
    spec = CompareSpec(sentences=SEEDS[:1], models=["a", "b"], **fields)
    assert [setting.sampler for setting in spec.settings] == ["mixed", "mixed"]


def test_the_judge_can_be_done_without():
    assert comparison().judge == "j"
    assert in_process(comparison(judge="none")).summary[0].loss is None


def test_gains_in_different_units_are_not_subtracted():
    found = in_process(comparison(grid={"objective": ["jsd", "cosine"]}))
    assert [row.gain_over_first for row in found.summary] == [None, None]


def test_the_accepted_spec_is_written_out_and_repeats_the_job():
    found = in_process(comparison())
    assert not {"grid", "search"} & found.spec.keys()
    again = in_process(CompareSpec(**found.spec))
    assert [run.history for run in again.results] == [run.history for run in found.results]


def test_a_failure_names_its_sentence_and_setting_and_stays_out_of_the_table():
    found = in_process(comparison(), failing_on(lambda t: "_" in t and "!" in t, ModelError("x")))
    assert [(f.index, f.sentence, f.setting) for f in found.failures] == [
        (1, SEEDS[1], "sampler=masked")
    ]
    assert [row.runs for row in found.summary] == [2, 3]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"grid": {}}, "needs a `grid`"),
        ({"grid": {"seed": 1}}, "needs a `grid`"),
        ({"grid": {"seed": []}}, "one or more values"),
        ({"grid": {"seed": [1, 1]}}, "each given once"),
        ({"grid": {"seed": list(range(65))}}, "the limit is 64"),
        ({"grid": {"models": [["a"]]}}, "not a setting of the search"),
        ({"grid": {"sampler": [{}]}}, "`sampler`: input should be a valid string"),
        ({"search": {"options": 3}}, "options should be like"),
        ({"grid": {"short.letters": [1, 2]}}, "no setting of the grid reads short.letters"),
        ({"seed": 1, "search": {"seed": 2}}, "both in `search` and beside it"),
        ({"settings": [{"label": "a"}]}, "not both"),
        ({"search": {}, "grid": {}, "settings": [{"label": "a"}] * 2}, "give each its own"),
        ({"grid": {"max_words": [9, 4]}}, "sentence 1 has 5 words"),
    ],
)
def test_a_bad_grid_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        comparison(**fields)
