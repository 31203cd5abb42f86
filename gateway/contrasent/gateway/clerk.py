"""The gateway's slow work, done beside its requests: choosing sets, and reaching verdicts."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import anyio.to_thread

from contrasent.api.lab import Lab
from contrasent.core.columns import check_columns
from contrasent.core.errors import ContrasentError, InputError, NotFoundError, UnavailableError
from contrasent.core.files import file_hash
from contrasent.documents import marked_csv
from contrasent.gateway.lab import Watcher
from contrasent.gateway.store.experiments import ExperimentStore, VerdictStore
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.results import ResultStore
from contrasent.gateway.store.sets import SetStore, WorkStore
from contrasent.io.lists import Listing, tidy
from contrasent.io.text import NO_OPTIONS, File, InMemory
from contrasent.schema import taken
from contrasent.study.analyzing import analysed
from contrasent.study.designing import Choice
from contrasent.study.documents import read_manifest
from contrasent.study.offers import Sifting
from contrasent.study.reports import AnalysisSettings, Ratings

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 2

Labs = Callable[[Watcher], Lab]


class Clerk:
    """It does pending work in turn. What lacks a service waits, and lets the rest go by."""

    def __init__(self, store: WorkStore, work: Callable[[str, Lab], None], labs: Labs) -> None:
        self._store, self._work, self._labs = store, work, labs
        self._is_needed = True  # there may be work from before a restart
        self._is_stopping = False
        self._current: str | None = None
        self.waiting: dict[str, str | None] = {}  # why, by id

    def wake(self) -> None:
        self._is_needed = True

    def stop(self) -> None:
        self._is_stopping = True
        if (id := self._current) is not None:
            with suppress(UnavailableError):
                self._store.attempt(id, -1)

    async def wait(self, id: str, seconds: float, give_up: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not give_up():
            if not await anyio.to_thread.run_sync(self._store.is_pending, id):
                return
            await anyio.sleep(_POLL_SECONDS)

    def one_round(self) -> float:
        if not self._is_needed:
            return _POLL_SECONDS
        self._is_needed = False
        try:
            for id in self._store.pending():
                self._attempt(id)
            if not self._store.pending():
                return 0
        except UnavailableError as error:
            logger.error("%s", error)
        self.wake()
        return _RETRY_SECONDS if self.waiting else _POLL_SECONDS

    def _attempt(self, id: str) -> None:
        def watch(waiting: str | None) -> None:
            self.waiting[id] = waiting
            if self._is_stopping or not self._store.is_pending(id):
                raise _Dropped

        if self._is_stopping:
            return
        self._store.attempt(id)
        self._current = id
        try:
            watch(self.waiting.get(id))
            self._work(id, self._labs(watch))
        except _Dropped:
            pass
        except UnavailableError as error:
            self.waiting[id] = str(error)
            self._store.attempt(id, -1)
            return
        except ContrasentError as error:
            self._store.fail(id, str(error))
        except Exception as error:
            logger.exception("%s has failed", id)
            cause = f"the gateway failed with {type(error).__name__}; its log has the details"
            self._store.fail(id, cause)
        finally:
            self._current = None
        self.waiting.pop(id, None)


class _Dropped(Exception):
    """The work is no longer wanted."""


def choice_for(request: dict[str, Any], sets: SetStore, lab: Lab) -> Choice:
    """`request` has the fields of a `SetRequest` that were given."""
    options = {name: value for name, value in request.items() if value is not None}
    job_ids, earlier = options.pop("jobs", []), options.pop("earlier", None)
    natural, columns = options.pop("natural", []), options.pop("natural_columns", {})
    if not (job_ids or earlier):
        raise InputError("name the `jobs` to choose from, or an `earlier` set")
    files: list[File] = [InMemory("the earlier set", sets.content(earlier))] if earlier else []
    # Models would read an unchanged job's sentences again, which takes minutes for cloze trials.
    is_recut = options.keys() & {"against", "min_prefix", "judge"}
    known = [] if is_recut or not files else read_manifest(files[0]).set.pool.sources
    for job_id in dict.fromkeys(job_ids):
        content = ResultStore(sets.database).document(job_id).content(".json")
        name = JobStore(sets.database).get(job_id).name or "job"
        if [file_hash(content)] != [one.hash for one in known if job_id in one.file][-1:]:
            files.append(InMemory(f"{name} ({job_id})", content))
    if earlier and files[1:]:
        options = sets.sifting(earlier) | options
    choice = Choice(files, taken(Sifting, options), options, lab)
    check_columns(columns, len(natural))
    if natural:
        origins = [f"natural sentence {n}" for n in range(1, len(natural) + 1)]
        listing = Listing(natural, origins, columns=columns)
        choice.builder.add_naturals(tidy(listing, NO_OPTIONS), "natural")
    return choice


def choose(sets: SetStore, id: str, lab: Lab) -> None:
    try:
        choice = choice_for(sets.request(id), sets, lab)
    except NotFoundError as error:
        raise InputError("one of its jobs, or its earlier set, has been deleted") from error
    sets.finish(id, choice.make())


def analyse(verdicts: VerdictStore, id: str, lab: Lab) -> None:
    from contrasent.study.report import methods

    store = ExperimentStore(verdicts.database)
    rows, settings, basis = store.answers(id)
    table = InMemory("answers.csv", marked_csv(rows))
    manifest = InMemory("manifest.json", store.manifest(id))
    found, trials = analysed(table, manifest, AnalysisSettings(**settings), lab)
    verdicts.finish(
        id,
        {row["subject"] for row in rows},
        basis=basis,
        analysis=found.model_dump(mode="json"),
        methods=methods(found, read_manifest(manifest)),
        table=found.content(".csv") if isinstance(found, Ratings) else marked_csv(list(trials)),
    )
