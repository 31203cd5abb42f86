"""Which runs make a slice, and the requests that they then share."""

import pytest

from contrasent.core.wordlist import words_by_frequency
from contrasent.jobs.slices import slice_size
from contrasent.worker import local
from tests.support.fakes import SEEDS, hash_models, in_process, sweep_for


@pytest.mark.parametrize(
    ("waiting", "group", "size"),
    [
        ([], 4, 0),
        ([5], 4, 1),
        (range(12), 4, 4),
        ([0, 1, 3, *range(4, 12)], 4, 3),
        ([0, 3, *range(4, 12)], 4, 6),
        ([3, 4, 6, *range(8, 12)], 4, 3),
        ([3, 6, *range(8, 16)], 4, 6),
        (range(3), 1, 1),
    ],
)
def test_the_next_group_joins_whole_once_half_a_group_is_left(waiting, group, size):
    assert slice_size(waiting, group) == size


def test_a_large_job_asks_no_more_often_than_its_sentences_in_small_jobs(monkeypatch):
    monkeypatch.setattr(local, "_SLICE_SECONDS", 0)  # as when a step outlasts a slice
    texts = [f"{word} {SEEDS[n % 4]}" for n, word in enumerate(words_by_frequency()[500:532])]

    def requests(size):
        models = hash_models()
        for start in range(0, len(texts), size):
            some = texts[start : start + size]
            in_process(sweep_for(*some, sampler="random", max_evaluations=20), models)
        return len(models["a"].batches)

    assert requests(len(texts)) <= requests(8)
