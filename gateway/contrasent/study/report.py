"""The report of a study: one page, which needs no other file and runs no script.

It is built as a tree, so that all text is escaped as it is written out.
"""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from rich.table import Table

from contrasent.api.extras import require_extra
from contrasent.core.columns import labelled
from contrasent.core.errors import InputError
from contrasent.documents import Row, figure, numbers, prose, table_of
from contrasent.io.output import check_output
from contrasent.io.text import read_bytes
from contrasent.study.citations import references
from contrasent.study.documents import Manifest
from contrasent.study.methods import methods, set_behind
from contrasent.study.reports import Analysis, Ratings
from contrasent.study.wording import INSTRUCTIONS

__all__ = ["check_report", "methods", "report"]

_START = b'<!doctype html>\n<html lang="en" class="contrasent-report">'
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TO_ADD = (
    "Add what contrasent cannot know: who the participants were, how they were recruited, where "
    "the natural sentences came from, and a citation for each model."
)
_STYLE = """
body { font: 11pt/1.5 Georgia, serif; color: #111; max-width: 50em; margin: 2em auto;
  padding: 0 1em; overflow-wrap: break-word }
h1, h2, table, figcaption, aside, footer { font-family: system-ui, sans-serif }
h1 { font-size: 1.4em; line-height: 1.3 }
h2 { font-size: 1.15em; margin-top: 1.8em; break-after: avoid }
figure { margin: 1em 0; break-inside: avoid }
img { width: 100%; max-width: 44em }
table { border-collapse: collapse; margin: 1.2em 0; font-size: 9pt; line-height: 1.35 }
caption { text-align: left; font-weight: 600; white-space: nowrap; break-after: avoid }
th, td { padding: 0.25em 1.2em 0.25em 0; vertical-align: top; text-align: left }
th { border-bottom: 1px solid #111 }
td { border-bottom: 1px solid #ddd; max-width: 32em }
tr { break-inside: avoid }
.right { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.reference { padding-left: 2em; text-indent: -2em; margin: 0.4em 0 }
blockquote { white-space: pre-line }
figcaption, aside, footer { font-size: 9pt; color: #444 }
footer { margin-top: 3em }
@page { margin: 2cm }
@media print { body { margin: 0; padding: 0; max-width: none } }
"""


def check_report(path: Path) -> None:
    require_extra("study")
    check_output(path, "reports", ".html")
    if path.exists() and not _START.startswith(read_bytes(path, len(_START) - 1)):
        raise InputError(f"`report` would replace {path}, which is another page; name a new file")


def report(found: Analysis | Ratings, manifest: Manifest | None) -> bytes:
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        _tag("meta", name="viewport", content="width=device-width"),
        _tag("title", found.verdict),
        _tag("style", _STYLE),
    )
    told, manifest = methods(found, manifest), set_behind(found, manifest)
    works = references(told, found.version)
    instructions = manifest.wording.instructions.strip() if manifest else ""
    if manifest and found.hosted:
        instructions = instructions or INSTRUCTIONS.get(manifest.task, "")
    sections: dict[str, list[Element | None]] = {
        "Results": [_figure(found), *(_table(t, name) for name, t in found.tables().items())],
        "What was counted": [_tag("p", line) for line in found.accounts()],
        "Warnings": [_list([*found.warnings, *(manifest.set.warnings if manifest else ())])],
        "Methods": [*(_tag("p", part) for part in told.split("\n\n")), _tag("aside", _TO_ADD)],
        "References": [_tag("p", one, **{"class": "reference"}) for one in works],
        "Instructions": [_tag("blockquote", instructions)] if instructions else [],
        "Stimuli": [_table(_stimuli(found, manifest))],
    }
    body = _tag("body", _tag("h1", found.verdict))
    for title, parts in sections.items():
        if present := [part for part in parts if part is not None]:
            body.append(_tag("section", _tag("h2", title), *present))
    body.append(_tag("footer", *(_tag("p", line) for line in _sources(found))))
    text = "".join(tostring(part, "unicode", method="html") for part in (head, body))
    return _START + f"{text}</html>\n".encode(errors="replace")


def _tag(tag: str, /, *content: Element | str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if isinstance(part, Element))
    return element


def _list(lines: Sequence[str]) -> Element | None:
    return _tag("ul", *(_tag("li", line) for line in lines)) if lines else None


def _figure(found: Analysis | Ratings) -> Element:
    from contrasent.study.canvas import render
    from contrasent.study.figures import plot_of

    image = base64.b64encode(render(plot_of(found).draw, "png")[0]).decode()
    whose = "group's mean rating" if isinstance(found, Ratings) else "model's score"
    over = "items" if found.subjects is None else "subjects and items"
    caption = f"Each {whose}, with its 95% bootstrap interval over {over}."
    picture = _tag("img", src=f"data:image/png;base64,{image}", alt=caption)
    return _tag("figure", picture, _tag("figcaption", caption))


def _table(table: Table, caption: str = "") -> Element | None:
    def row(tag: str, cells: Sequence[object]) -> Element:
        both = zip(cells, table.columns, strict=True)
        return _tag("tr", *(_tag(tag, str(c), **{"class": column.justify}) for c, column in both))

    if not table.rows:
        return None
    header = _tag("thead", row("th", [column.header for column in table.columns]))
    rows = zip(*(column.cells for column in table.columns), strict=True)
    body = _tag("tbody", *(row("td", cells) for cells in rows))
    return _tag("table", *([_tag("caption", caption)] if caption else []), header, body)


def _stimuli(found: Analysis | Ratings, manifest: Manifest | None) -> Table:
    """Without the columns that are empty."""
    rows = list(_rated(found) if isinstance(found, Ratings) else _chosen(manifest))
    names = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    is_number = {"n", "mean", "SD", "z", "controversy"}.__contains__
    table = table_of(*((numbers if is_number(name) else prose)(name) for name in names))
    for row in rows:
        table.add_row(*(row[name] for name in names))
    return table


def _rated(found: Ratings) -> Iterator[Row]:
    for one in found.sentences:
        row = {"id": one.id, "sentence": one.sentence, "origin": one.origin}
        row |= {"preferred by": one.preferred_by, "columns": _cells(one.columns), "n": str(one.n)}
        yield row | {"mean": figure(one.mean, 2), "SD": figure(one.sd, 2), "z": figure(one.z, 2)}


def _chosen(manifest: Manifest | None) -> Iterator[Row]:
    """A row for each sentence of a pair."""
    for item in (*manifest.set.items, *manifest.set.controls) if manifest else ():
        for place, text in enumerate(item.shown):
            own = {name: cells[place : place + 1] for name, cells in (item.columns or {}).items()}
            yield {
                "id": "" if place else item.id + " (edited)" * item.edited,
                "shown": text,
                "preferred by": item.preferred_by[place] if item.preferred_by else "",
                "group": "" if place or item.preferred_by else item.group,
                "columns": _cells(labelled(own, list(own))),
                "controversy": figure(None if place else item.controversy, 2),
            }


def _cells(columns: Row) -> str:
    return "; ".join(f"{name}: {cell}" for name, cell in columns.items() if cell not in (None, ""))


def _sources(found: Analysis | Ratings) -> Iterator[str]:
    if found.provenance is not None:
        yield f"Analysed with {', '.join(found.provenance.libraries)}."
        yield from (f"{one.file}: SHA-256 {one.hash}" for one in found.provenance.inputs)
        yield from (f"{one.name}: {one.identity()}" for one in found.provenance.models)
