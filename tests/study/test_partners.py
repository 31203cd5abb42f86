"""Matching item by item."""

import re
from collections import defaultdict
from itertools import combinations, permutations, product
from statistics import fmean

import numpy as np
import pytest

from contrasent.core.errors import InputError
from contrasent.study import partners
from contrasent.study.balance import draw_balance
from contrasent.study.criteria import criteria_of
from contrasent.study.documents import SelectionSettings
from contrasent.study.selection import select
from tests.support.study import chosen, item, pair

MATCH = ["length=1", "fluency=0.8", "kind"]


def random_pool(seed, groups, each, kinds="xy"):
    rng = np.random.default_rng(seed)
    return [
        item(
            *(each * g + n, name, rng.random(), rng.integers(5, 8)),
            loss=rng.normal(4, 0.4),
            columns={"kind": [str(rng.choice(list(kinds)))]},
        )
        for g, name in enumerate([*groups, "control"])
        for n in range(each)
    ]


def valued(*cells, name="x"):
    """The first is an item, and the others are controls."""
    groups = ["a vs b", *["control"] * len(cells)]
    return [item(n, groups[n], columns={name: [cell]}) for n, cell in enumerate(cells)]


def rows_of(made):
    rows = defaultdict(list)
    for one in (*made.items, *made.controls):
        rows[one.match].append(one)
    return rows


def ids_by_row(made):
    return sorted(sorted(one.id for one in row) for row in rows_of(made).values())


def alike(row):
    lengths = [len(one.sentences[0].split()) for one in row]
    is_near = np.ptp(lengths) <= 1 and np.ptp([one.loss for one in row]) <= 0.8
    return is_near and len({one.columns["kind"][0] for one in row}) == 1


def best_by_trying(pool, sizes, barred, kept):
    """The groups' sizes do not rise, so the nth that is drawn of each is in the nth row."""
    groups = [[one for one in pool if one.group == name] for name in sizes]
    totals = []
    for parts in product(*map(permutations, groups, sizes.values())):
        ids = {one.id for part in parts for one in part}
        if not kept <= ids or any(both <= ids for both in barred):
            continue
        rows = ([part[n] for part in parts if n < len(part)] for n in range(len(parts[0])))
        means = (fmean(one.loss for one in part) for part in parts if part)
        if all(map(alike, rows)) and np.ptp(list(means)) <= 0.3:
            totals.append(sum(one.controversy or 0 for part in parts for one in part))
    return max(totals, default=None)


def remedy_in(message):
    return {name: text.strip('"') for name, text in re.findall(r"`(\w+)=([^`]+)`", message)}


@pytest.mark.parametrize("sizes", [(3, 2), (2, 2, 1), (2, 2, 0), (2, 1, 1), (1, 1, 1, 1)], ids=str)
def test_the_rows_are_those_that_trying_every_set_finds(sizes):
    *groups, controls = sizes
    names, outcomes = "abc"[: len(groups)], set()
    for seed in range(10):
        pool = random_pool(seed, names, 5)
        pool[5] = pool[5].model_copy(update={"sentences": pool[0].sentences})
        kept, vetoed = {"i1"} if seed % 2 else set(), {"i2", "i7"}
        barred = [{"i0", "i5"}, *({name} for name in vetoed)]
        wishes = {"controls": controls, "match": MATCH, "fluency_tolerance": 0.3}
        wishes |= {"kept": kept, "vetoed": vetoed}
        best = best_by_trying(
            pool, dict(zip([*names, "control"], sizes, strict=True)), barred, kept
        )
        outcomes.add(best is None)
        if best is None:
            with pytest.raises(InputError, match=r"matching .* binds") as refusal:
                chosen(pool, sum(groups), **wishes)
            remedy = remedy_in(str(refusal.value).partition("; or give `afresh")[0])
            wishes |= remedy | {"match": [remedy.get("match", ",".join(MATCH))]}
            assert len(chosen(pool, sum(groups), **wishes).items) == sum(groups)
            continue
        made = chosen(pool, sum(groups), **wishes)
        assert sum(one.controversy for one in made.items) == pytest.approx(best, rel=2e-4)
        assert all(alike(row) for number, row in rows_of(made).items() if number)
        assert [one.match is None for one in made.controls] == [False] * controls
    assert outcomes == {True, False}


@pytest.mark.parametrize(("groups", "controls"), [("a", 8), ("abc", 3), ("ab", 12)])
def test_rows_that_are_generated_are_as_good_as_all(monkeypatch, groups, controls):
    pool, made = random_pool(0, groups, 24, "xyz"), []
    for most in (10**6, 0):
        monkeypatch.setattr(partners, "_MOST_LISTED", most)
        made.append(chosen(pool, 13, controls=controls, match=MATCH, kept=["i3"]))
    exact, quick = (sum(one.controversy for one in own.items) for own in made)
    assert quick == pytest.approx(exact, rel=0.02)
    assert (len(made[1].controls), made[1].kept) == (controls, ["i3"])
    for row in (row for number, row in rows_of(made[1]).items() if number):
        own = [one.group for one in row if one.group != "control"]
        assert (alike(row), len(set(own))) == (True, len(own))
        assert len(row) <= 2 * len(own)


@pytest.mark.parametrize("most", [10**6, 0])
def test_a_veto_leaves_the_other_rows_as_they_were(monkeypatch, most):
    monkeypatch.setattr(partners, "_MOST_LISTED", most)
    first = chosen(random_pool(1, "ab", 20), 8, controls=4, match=["kind"])
    rows = ids_by_row(first)
    second = select(first.pool, first.settings, rows[0][:1], sum(rows, []), rows)  # noqa: RUF017
    (refilled,) = (row for row in ids_by_row(second) if row not in rows)
    assert len(set(refilled) - set(rows[0])) == 1


def test_a_row_that_cannot_be_refilled_goes_whole():
    pool = [item(n, "ab"[n % 2], 9 - n, columns={"x": [n // 2]}) for n in range(6)]
    first = chosen(pool, 4, match=["x"])
    rows = ids_by_row(first)
    second = select(first.pool, first.settings, ["i0"], ["i0", "i1", "i2", "i3"], rows)
    assert (ids_by_row(second), second.kept) == ([["i2", "i3"], ["i4", "i5"]], ["i2", "i3"])
    assert second.warnings[0].startswith("1 of the earlier set left it too")


@pytest.mark.parametrize(
    ("cells", "values", "warned"),
    [
        (["3,5", " 4 ", 2.5, "1,125", "NA", "", None], [3.5, 4, 2.5, 1.125], False),
        (["1,234", "1,234,567", "1.125"], [1234, 1234567, 1.125], False),
        (["1.234", "0,5"], [1234, 0.5], False),
        (["1,234", "2"], [1.234, 2], True),
        (["Verb", "noun ", "verb", True, 1, "1"], [3, 1, 3, 2, 0, 0], False),
        (["1", 1.0, "2", "3", "?"], [0, 0, 1, 2, 3], True),
    ],
)
def test_cells_are_read_as_people_type_them(cells, values, warned):
    (read,) = criteria_of(valued(*cells), SelectionSettings(items=1, match=["X"]))
    assert (list(read.values.values()), bool(read.warnings)) == (values, warned)


def test_a_pair_has_the_mean_of_its_numbers_and_both_its_levels():
    cells = [([1, 3], "uv"), ([2, 2], "uu"), ([2, 3], "uv"), ([0, 4], "vu"), ([2, None], "uv")]
    pool = [
        pair(n, "control" if n else "a vs b", columns={"x": x, "y": list(y)})
        for n, (x, y) in enumerate(cells)
    ]
    made = chosen(pool, 1, "choice", controls=1, match=["x, y"])
    assert ids_by_row(made) == [["i0", "i3"]]
    assert made.settings.match == ["x=0.054", "y"]
    assert made.warnings == [
        "0 candidates and 1 controls have no value for 'x', and cannot be chosen"
    ]


def test_a_column_with_a_features_name_can_be_told_from_it():
    pool = valued(1, 5, 1, name="Length")
    assert "is input_Length" in chosen(pool, 1, controls=1, match=["length"]).warnings[0]
    assert ids_by_row(chosen(pool, 1, controls=1, match=["input_length"])) == [["i0", "i2"]]


@pytest.mark.parametrize(
    ("cells", "wishes", "cause"),
    [
        ([1, 2], {"match": ["y"]}, "choose from length, frequency, fluency, x$"),
        ([1, 2], {"match": ["x=-1"]}, "a number from 0 up"),
        ([1, 2], {"match": ["x=nan"]}, "a number from 0 up"),
        ([1, 2], {"match": ["x", "X=1"]}, "twice"),
        ([1, "two"], {"match": ["x=1"]}, "'two', which is no number"),
        ([None, ""], {}, "no candidate has a value"),
        ([1, None], {}, "make 0 controls.* 1 controls have no value for 'x'"),
        ([None, 1], {"kept": ["i0"]}, "no value for 'x'; give `afresh=True`"),
        ([1, 1, 1], {"controls": 2}, "lower `controls` to 1"),
        ([1, 1], {"controls": 0}, "no effect on one group"),
        ([1, 2], {"match": ["length", "x=0"]}, 'item by item on x binds.*"length,x=1"'),
        (["u", "v"], {"match": ["x", "length"]}, 'item by item on x binds.*`match="length"`'),
        (["u", "v"], {}, '`match="none"`'),
    ],
)
def test_a_bad_or_impossible_request_names_its_cause(cells, wishes, cause):
    with pytest.raises(InputError, match=cause):
        chosen(valued(*cells), 1, **{"controls": 1, "match": ["x"], **wishes})


def test_the_figure_has_every_item_and_joins_those_of_a_row():
    made = chosen(random_pool(2, "abc", 12), 6, controls=1, match=["kind", "fluency=1"])
    panels = draw_balance(made).axes
    assert [axes.get_title() or axes.get_title("left") for axes in panels] == [
        *("length", "frequency", "fluency: within 1", "kind: equal")
    ]
    points = [y for line in panels[2].lines[::2] for y in line.get_ydata()]
    assert points == [one.loss for one in (*made.items, *made.controls)]
    means = [line.get_ydata()[0] for line in panels[2].lines[1::2]]
    assert means == pytest.approx([group.fluency for group in made.groups])
    links = {frozenset(ends[:, 1]) for ends in panels[2].collections[0].get_segments()}
    rows = rows_of(made).values()
    assert len(links) == 5
    assert links <= {frozenset((a.loss, b.loss)) for row in rows for a, b in combinations(row, 2)}
