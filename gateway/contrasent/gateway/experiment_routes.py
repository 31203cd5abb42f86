"""The lab's routes of experiments: running one, its participants, their answers and the verdict."""

import io
import zipfile
from contextlib import nullcontext
from typing import Annotated, Any

import anyio.to_thread
from fastapi import FastAPI, Path, Query, Request, Response
from pydantic import TypeAdapter
from pydantic_core import to_json

from contrasent.core.errors import ConflictError
from contrasent.documents import marked_csv
from contrasent.gateway.clerk import Clerk
from contrasent.gateway.participants import Port
from contrasent.gateway.routes import FORMATS, GivenFormat, Wait, as_response
from contrasent.gateway.set_routes import PNG, NewId, as_png, drawing, read_set
from contrasent.gateway.store.experiments import ExperimentStore, VerdictStore
from contrasent.gateway.store.sets import SetStore
from contrasent.http.server import example
from contrasent.io.text import InMemory
from contrasent.jobs.status import Page
from contrasent.schema import taken
from contrasent.study import exporting, hosted, lists
from contrasent.study.design import Design, Wording
from contrasent.study.documents import Manifest, default_catch_sentences, read_manifest
from contrasent.study.hosted import Experiment, Participant, Verdict
from contrasent.study.reports import Analysis, AnalysisSettings, Ratings

_PROLIFIC = "&".join(f"{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", *hosted.PARAMETERS))
_OWN = "/v1/experiments/{id}"
_REFRESH = "False only reads the last one."
_OF_MANIFEST = {*Wording.model_fields, *Design.model_fields}
Number = Annotated[int, Path(ge=1, lt=2**31)]


def _giving(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def add_experiment_routes(app: FastAPI, store: ExperimentStore, port: Port) -> None:
    of_a_set = example(set="THE-SETS-ID", consent="What taking part means.", open=False)

    def described(fields: dict[str, Any], request: Request) -> Experiment:
        link = port.link(fields["id"], request.url.hostname or "")
        links = {"link": link, "prolific_link": f"{link}?{_PROLIFIC}"}
        return Experiment(**fields, **links, trouble=port.trouble if fields["open"] else None)

    @app.post("/v1/experiments", status_code=201)
    def make_experiment(
        id: NewId, given: Annotated[hosted.ExperimentRequest, of_a_set], request: Request
    ) -> Experiment:
        """Make a set's lists, as `export` does. Participants can begin once it is `open`."""
        chosen, fields = read_set(SetStore(store.database), given.set), dict(given)
        catch = (
            default_catch_sentences() if given.catch_sentences is None else given.catch_sentences
        )
        settings = taken(AnalysisSettings, dict(given))
        manifest = exporting.planned(chosen, taken(Design, fields), taken(Wording, fields), catch)
        if manifest.task == "reading":
            raise ConflictError(
                "this set's sentences are only read; give `rating=True` to norm them"
            )
        own = {"name": given.name, "open": given.open, "places": given.places, "set_id": given.set}
        with port.opening() if given.open else nullcontext():
            trials = lists.lists_of(chosen, manifest.design, catch)
            store.add(id, manifest, trials, **own, analysis=settings.model_dump())
        return described(store.get(id), request)

    @app.get("/v1/experiments")
    def list_experiments(page: Annotated[Page, Query()], request: Request) -> hosted.ExperimentList:
        found, total = store.newest(page)
        return hosted.ExperimentList(
            experiments=[described(e, request) for e in found], total=total
        )

    @app.get(_OWN)
    def get_experiment(id: str, request: Request) -> Experiment:
        return described(store.get(id), request)

    @app.patch(_OWN)
    def change_experiment(id: str, given: hosted.ExperimentChange, request: Request) -> Experiment:
        """Open or close it, or change its settings."""
        changes = given.model_dump(exclude_unset=True)
        manifest = (
            _changed(_manifest(store, id), changes) if changes.keys() & _OF_MANIFEST else None
        )
        with port.opening() if given.open else nullcontext():
            store.change(id, changes, manifest)
        return described(store.get(id), request)

    @app.delete(_OWN, status_code=204)
    def delete_experiment(id: str) -> None:
        """Remove one that is closed, with its answers, for good."""
        store.delete(id)

    @app.get(f"{_OWN}/manifest", response_model=Manifest)
    def get_manifest(id: str) -> Response:
        """`analyze`, `power` and `export` take it for the set."""
        return as_response(store.manifest(id), "json")

    @app.get(f"{_OWN}/files", **_giving("application/zip"))
    def get_files(id: str, datapipe: str | None = None) -> Response:
        """What `export` writes."""
        manifest = _changed(_manifest(store, id), {"datapipe": datapipe} if datapipe else {})
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, file in exporting.folder_of(manifest).items():
                archive.writestr(name, file)
        return Response(content.getvalue(), media_type="application/zip")


def add_answer_routes(app: FastAPI, store: ExperimentStore) -> None:
    @app.get(f"{_OWN}/participants")
    def list_participants(id: str) -> hosted.ParticipantList:
        return hosted.ParticipantList(participants=store.participants(id))

    @app.patch(f"{_OWN}/participants/{{number}}")
    def exclude_participant(id: str, number: Number, given: hosted.Exclusion) -> Participant:
        return store.exclude(id, number, given.excluded)

    @app.delete(f"{_OWN}/participants/{{number}}", status_code=204)
    def remove_participant(id: str, number: Number) -> None:
        """With their answers, for good, as when consent is withdrawn. They may then begin anew."""
        store.forget(id, number)

    @app.get(f"{_OWN}/answers", response_model=list[dict[str, Any]], responses=FORMATS)
    def get_answers(id: str, format: GivenFormat = "json") -> Response:
        """A row for each, which `analyze` reads. Its `subject_status` tells whose count."""
        rows, *_ = store.answers(id)
        if format == "jsonl":
            return as_response(b"".join(to_json(row) + b"\n" for row in rows), format)
        return as_response(marked_csv(rows) if format == "csv" else to_json(rows), format)


def add_verdict_routes(app: FastAPI, store: VerdictStore, clerk: Clerk) -> None:
    def reached(id: str) -> tuple[Any, Analysis | Ratings]:
        row, is_outdated = store.get(id)
        if is_outdated:
            raise ConflictError("participants or settings have changed; get the verdict again")
        return row, TypeAdapter(Analysis | Ratings).validate_python(row.analysis)

    @app.get(f"{_OWN}/verdict")
    async def get_verdict(
        id: str,
        request: Request,
        wait: Wait = 0,
        refresh: Annotated[bool, Query(description=_REFRESH)] = True,
    ) -> Verdict:
        """Analyse the answers of those who have finished, unless that has been done."""
        if refresh:
            await anyio.to_thread.run_sync(store.request, id)
            clerk.wake()
        await clerk.wait(id, wait, request.app.state.is_stopping)
        row, is_outdated = await anyio.to_thread.run_sync(store.get, id)
        outdated = is_outdated and row.analysis is not None
        return Verdict(**row._mapping, outdated=outdated, waiting=clerk.waiting.get(id))

    @app.get(f"{_OWN}/verdict/figure", **PNG)
    def draw_verdict(id: str) -> Response:
        from contrasent.study.figures import plot_of

        return as_png(plot_of(reached(id)[1]).draw)

    @app.get(f"{_OWN}/verdict/table", **_giving("text/csv"))
    def get_table(id: str) -> Response:
        """A row a trial and a column a model or, of ratings, a row a sentence."""
        return as_response(reached(id)[0].table, "csv")

    @app.get(f"{_OWN}/report", **_giving("text/html"))
    def get_report(id: str) -> Response:
        """The verdict, with its figure, exclusions and Methods, in one file."""
        from contrasent.study.report import report

        found, manifest = reached(id)[1], _manifest(ExperimentStore(store.database), id)
        headers = {"Content-Disposition": 'attachment; filename="report.html"'}
        with drawing:
            return Response(report(found, manifest), headers=headers, media_type="text/html")


def _manifest(store: ExperimentStore, id: str) -> Manifest:
    return read_manifest(InMemory(f"experiment {id}", store.manifest(id)))


def _changed(manifest: Manifest, changes: dict[str, Any]) -> Manifest:
    fields = dict(manifest.design) | dict(manifest.wording) | changes
    design, wording = taken(Design, fields), taken(Wording, fields)
    return exporting.planned(manifest.set, design, wording, manifest.catch_sentences)
