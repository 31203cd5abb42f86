"""How `analyze` gets the scores of fitted maps on measured responses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from contrasent.cli import options
from contrasent.cli.backends import Backend
from contrasent.cli.options import split_list
from contrasent.cli.readings import read_states
from contrasent.core.errors import InputError
from contrasent.core.materials import ResponseMap, fingerprint, match_maps
from contrasent.io.layout import Layout
from contrasent.io.maps import parse_map
from contrasent.io.responses import read_responses
from contrasent.io.text import read_bytes
from contrasent.io.trials import Columns

if TYPE_CHECKING:
    from contrasent.study.significance import Scores


@dataclass(frozen=True)
class BrainFlags:
    maps: options.Maps = None
    responses: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="With maps: by default, all that every map predicts."),
    ] = None

    def scores(
        self,
        files: Sequence[Path],
        columns: Columns,
        layout: Layout,
        models: Sequence[str],
        backend: Backend,
    ) -> tuple["Scores", list[str]]:
        """With warnings. `models` are the maps' own, unless they have moved."""
        from contrasent.study.trials import score_responses

        if replace(columns, subject=Columns.subject) != Columns():
            raise InputError("with --map, only --subject-column and --sentence-column name columns")
        maps = {path: parse_map(read_bytes(path), str(path)) for path in self.maps or ()}
        names = self._responses(list(maps.values()))
        subject = None if columns.subject == Columns.subject else columns.subject
        tables = [read_responses(path, layout, names, subject) for path in files]
        subjects = [name for table in tables for name in table.subjects]
        sentences = [sentence for table in tables for sentence in table.sentences]
        if len(files) > 1 and not all(subjects):
            raise InputError(
                "say whose each table's rows are, in a column named by --subject-column"
            )

        seen = {mark for fitted in maps.values() for mark in fitted.fitted_on or ()}
        rows = [row for row, sentence in enumerate(sentences) if fingerprint(sentence) not in seen]
        if not rows:
            raise InputError("the maps were fitted on all these sentences; give held-out ones")
        held_out = list(dict.fromkeys(sentences[row] for row in rows))
        warnings = [
            f"{path} does not record its sentences; be sure that none of them is here"
            for path, fitted in maps.items()
            if fitted.fitted_on is None
        ]
        warnings += [warning for table in tables for warning in table.warnings]
        if used := len(set(sentences)) - len(held_out):
            warnings.append(f"{used} sentences were left out, since a map was fitted on them")

        models = models or list(dict.fromkeys(fitted.model for fitted in maps.values()))
        backend.prepare(models)
        infos = {backend.info(model).revision: backend.info(model) for model in models}
        predicted = {}
        for path, fitted in maps.items():
            info = infos.get(fitted.revision) or backend.info(models[0])
            match_maps([fitted], [info])
            states, more = read_states(backend, info.name, held_out, [fitted.layer], fitted.pooling)
            values = fitted.predict(states[:, 0])[:, list(map(fitted.responses.index, names))]
            alone = sum(other.revision == fitted.revision for other in maps.values()) == 1
            label = info.name if alone else f"{info.name} ({path})"
            predicted[label] = dict(zip(held_out, values, strict=True))
            warnings += more
        measured = np.concatenate([table.values for table in tables])[rows]
        chosen = [subjects[row] for row in rows], [sentences[row] for row in rows]
        return score_responses(*chosen, measured, predicted), warnings

    def _responses(self, maps: Sequence[ResponseMap]) -> list[str]:
        shared = [name for name in maps[0].responses if all(name in m.responses for m in maps)]
        if not shared:
            raise InputError("the maps predict no response in common; fit them to the same ones")
        names = split_list(self.responses, "--responses") if self.responses else shared
        for name in set(names).difference(shared):
            raise InputError(
                f"not every map predicts {name!r}; choose from {', '.join(shared[:10])}"
            )
        return names
