"""A job's entries as the web page lists them: sorted, filtered and searched."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import Field

from contrasent.gateway.store.results import ResultStore
from contrasent.jobs.status import ACTIVE, Page, RunQuery
from contrasent.tasks.task import task_of

Entry = dict[str, Any]  # a run's fields

_SORTS: dict[str, Callable[[Any], float | None]] = {
    "score": lambda result: getattr(result, "score", getattr(result, "log_prob", None)),
    "gain": lambda result: (
        result.score - result.initial_score if hasattr(result, "trail") else None
    ),
    "fitness": lambda result: getattr(result, "fitness", None),
    "length": lambda result: len(" ".join(result.texts()).split()),
}
_SHOWS: dict[str, Callable[[Any], object]] = {
    "vetoed": lambda result: result.vetoed,
    "kept": lambda result: not result.vetoed,
    "edited": lambda result: result.edited_from,
    "unchanged": lambda result: getattr(result, "unchanged", False),
    "warned": lambda result: result.warnings,
}


class EntryQuery(Page):
    sort: str = Field("given", pattern=f"^-?(given|{'|'.join(_SORTS)})$")
    show: Literal["all", "failed", *_SHOWS] = "all"  # type: ignore[valid-type]
    search: str = Field("", max_length=1000)


def entries_of(store: ResultStore, job_id: str, kind: str, query: EntryQuery) -> dict[str, Any]:
    """In the given order, a job of any size costs one page's worth."""
    failed = {"status": ["failed"]} if query.show == "failed" else {}
    about: dict[str, Any] = {"corpus": None, "error": None}
    if task_of(kind).findings:
        found = store.document(job_id)
        about = {"corpus": found.corpus, "error": next((f.error for f in found.failures), None)}
        status = "running" if found.status in ACTIVE else "succeeded"
        entries = [
            {"number": number, "index": one.places()[0], "status": status, "result": one}
            for number, one in enumerate([] if failed else found.results)
        ]
    elif query.sort == "given" and query.show not in _SHOWS and not query.search:
        page = store.runs(job_id, RunQuery(limit=query.limit, offset=query.offset, **failed))
        return {"entries": page.runs, "total": page.total} | about
    else:
        every = RunQuery(**failed).model_copy(update={"limit": None})
        entries = list(map(dict, store.runs(job_id, every).runs))
    entries = _sorted([entry for entry in entries if _is_wanted(entry, query)], query.sort)
    return {"entries": entries[query.offset :][: query.limit], "total": len(entries)} | about


def _is_wanted(entry: Entry, query: EntryQuery) -> bool:
    if query.show in _SHOWS and not (entry["result"] and _SHOWS[query.show](entry["result"])):
        return False
    wanted = query.search.strip().casefold()
    return any(wanted in str(text).casefold() for text in _texts(entry) if text is not None)


def _texts(entry: Entry) -> Iterator[object]:
    result = entry["result"]
    yield from (entry.get("sentence"), entry.get("setting"), *(result.texts() if result else ()))
    for cells in (entry.get("columns") or getattr(result, "columns", None) or {}).values():
        yield from cells if isinstance(cells, tuple) else [cells]


def _sorted(entries: list[Entry], sort: str) -> list[Entry]:
    """Those that have no such value come last."""
    sign = 1 if sort.startswith("-") else -1
    if (measure := _SORTS.get(sort.removeprefix("-"))) is None:
        return entries[::-sign]

    def rank(entry: Entry) -> tuple[bool, float]:
        value = entry["result"] and measure(entry["result"])
        return value is None, sign * (value or 0)

    return sorted(entries, key=rank)
