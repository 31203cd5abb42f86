"""Small bodies that would take minutes or gigabytes to parse, or to find fault with."""

import json
import tracemalloc
from typing import Annotated
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, TypeAdapter, ValidationError

from contrasent.core import VERSION
from contrasent.core.errors import InputError
from contrasent.gateway.routes import JOB_SPEC
from contrasent.http import guard
from contrasent.http.dreaming import Question
from contrasent.http.scoring import ProposeRequest
from contrasent.schema import VERSION_HEADER
from tests.support.api import client_for, problem, submit

JSON = {"Content-Type": "application/json"}
MILLION = 10**6
JobSpec = Annotated[JOB_SPEC, Field(discriminator="kind")]
JOB = {"kind": "score", "sentences": ["It is late."], "models": ["a", "b"]}
HEAVY = {
    "sentences: it has over 100000": lambda: json.dumps(JOB | {"sentences": [1000] * MILLION}),
    "body: it has over 2000": lambda: json.dumps(dict.fromkeys(range(MILLION // 4), 1)),
    "grid: it is nested": lambda: '{"grid": ' + "[" * MILLION,
    "sentences: a text is over": lambda: json.dumps(JOB | {"sentences": ["so " * MILLION]}),
}


@pytest.mark.parametrize("cause", HEAVY)
def test_a_heavy_body_is_refused_before_it_is_parsed(gateway, services, cause):
    body = HEAVY[cause]().encode()
    with client_for(next(iter(services.values()))) as service:
        assert cause in problem(service.post("/v1/check", content=body, headers=JSON))
    tracemalloc.start()
    try:
        response = gateway.post("/v1/jobs", content=body, headers=JSON)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cause in problem(response)
    assert peak < 5 * len(body) + 2**22


def measured(value):
    """The plain twin: values, keys, depth, and the items of the largest list and object."""
    if not isinstance(value, list | dict):
        return 0, 0, 0, 0, 0
    is_object, own = isinstance(value, dict), max(1, len(value))
    inner = map(measured, value.values() if is_object else value)
    values, keys, depth, items, fields = zip((0,) * 5, *inner, strict=True)
    return (
        own + sum(values),
        len(value) * is_object + sum(keys),
        1 + max(depth),
        max(own * (not is_object), *items),
        max(own * is_object, *fields),
    )


TEXTS = st.text('",:[]{}\\ é∀', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=15,
)


@given(
    st.lists(VALUES, max_size=4), st.sampled_from(["utf-8", "utf-16"]), st.sampled_from([None, 1])
)
def test_each_bound_is_exact_whatever_the_texts_hold(value, encoding, indent):
    value = {"all": [value, {"a": 1, "b": 2}]}
    body = json.dumps(value, ensure_ascii=False, indent=indent).encode(encoding)
    names = ("MAX_BODY_VALUES", "MAX_BODY_KEYS", "MAX_BODY_DEPTH", "MAX_ITEMS", "MAX_FIELDS")
    for name, found in zip(names, measured(value), strict=True):
        with patch.object(guard.limits, name, found):
            guard.require_modest(body, 100)
        with patch.object(guard.limits, name, found - 1), pytest.raises(InputError):
            guard.require_modest(body, 100)


@pytest.mark.parametrize(
    ("schema", "wrong"),
    [
        (JobSpec, lambda items: JOB | {"sentences": items, "vocabulary": items, "models": items}),
        (JobSpec, lambda items: JOB | {"columns": {str(n): items for n in range(len(items))}}),
        (ProposeRequest, lambda items: {"gaps": [{"left": "", "right": "", "avoid": items}]}),
        (Question, lambda items: {"texts": items}),
    ],
)
def test_many_wrong_items_make_no_more_errors_than_one(schema, wrong):
    def errors(count):
        with pytest.raises(ValidationError) as refused:
            TypeAdapter(schema).validate_python(wrong([[]] * count))
        return refused.value.error_count()

    assert errors(100) == errors(1)


def test_a_grid_cannot_multiply_a_long_list(gateway):
    search = {"blocked_words": [f"w{number}" for number in range(20_000)]}
    job = JOB | {"kind": "compare", "search": search, "grid": {"seed": list(range(64))}}
    assert "written out" in problem(gateway.post("/v1/jobs", json=job))


def test_a_report_of_any_size_is_taken_from_a_leases_holder_alone(gateway, job, monkeypatch):
    path = f"/v1/jobs/{submit(gateway, **job, sampler='random')}"
    monkeypatch.setattr(guard.limits, "MAX_BODY_DEPTH", 3)
    gateway.work()
    assert gateway.get(path).json()["status"] == "succeeded"
    commit = f"/internal/leases/{'0' * 32}/commit"
    problem(gateway.post(commit, content="never parsed", headers={VERSION_HEADER: VERSION}), 409)
