"""Studies in the stores of released versions, and studies made from their jobs."""

import json

import pytest

from contrasent import api
from tests.gateway.test_migrations import restore
from tests.support.api import assert_holds
from tests.support.fakes import DATA
from tests.support.hosting import hosting, ok, take_part
from tests.support.study import LOOSE


def test_a_released_study_opens_whole_and_goes_on(redis_url, tmp_path):
    restore("format-7", "sqlite", tmp_path)
    expected = json.loads((DATA / "format-7/study.json").read_bytes())
    with hosting(tmp_path, redis_url) as gateway:
        for path, document in expected.items():
            assert_holds(ok(gateway.get(path)), document)
        (made,) = ok(gateway.get("/v1/experiments"))["experiments"]
        path = f"/v1/experiments/{made['id']}"
        assert "2 participants" in gateway.get(f"{path}/report").text
        ok(gateway.patch(path, json={"min_catch": 0}))
        take_part(made["link"], "left", lambda trial: "1")
        found = ok(gateway.get(f"{path}/verdict?wait=60"))["analysis"]
        assert (found["subjects"], found["excluded_by_lab"]) == (3, ["p3"])


@pytest.mark.parametrize("format", ["format-1", "format-2"])
def test_an_early_search_is_repeated_edited_and_chosen_from(redis_url, tmp_path, format):
    restore(format, "sqlite", tmp_path)
    stored = json.loads((DATA / format / "results.json").read_bytes())
    job_id = next(id for id, own in stored.items() if own["spec"]["kind"] == "synthesize")
    (file := tmp_path / "results.json").write_text(json.dumps(stored[job_id]))
    with hosting(tmp_path, redis_url) as gateway:
        (again,) = api.connect(gateway.url).repeat(file).results
        assert again.initial_score == pytest.approx(stored[job_id]["results"][0]["initial_score"])
        edit = {"number": 0, "sentences": ["We left the party rather early."]}
        edited = ok(gateway.post(f"/v1/jobs/{job_id}/edits", json=edit))
        assert again.error_bound == edited["error_bound"] == 0
        made = ok(gateway.post("/v1/sets", json={"jobs": [job_id], "items": 1, **LOOSE}))
        ok(gateway.get(f"/v1/sets/{made['id']}?wait=60"))
        (item,) = ok(gateway.get(f"/v1/sets/{made['id']}/items"))["items"]
        assert item["sentences"] == edit["sentences"]
