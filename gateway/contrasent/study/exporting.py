"""The call `export`."""

from os import PathLike
from pathlib import Path
from typing import Any

from contrasent.api.inputs import files_in, only, path_of, texts_of
from contrasent.api.signatures import documented, options_in
from contrasent.core.columns import CATCH
from contrasent.core.errors import UnavailableError, say, warn
from contrasent.core.files import file_hash
from contrasent.io.lists import read_sentences
from contrasent.io.output import check_folder, write_folder
from contrasent.schema import Input, taken, validated
from contrasent.study import lists, readings
from contrasent.study.design import Design
from contrasent.study.documents import Manifest, read_manifest


class _Exporting(Input):
    catch_file: Path | None = None
    """Your own sentences for catch trials. For cloze, each ends on an obvious word."""


@documented(options_in(Design, _Exporting))
def export(set: Any, to: str | PathLike[str], **options: Any) -> Manifest:
    """Write counterbalanced lists for jsPsych, PsychoPy and BIDS, with a manifest.

    It takes what `select` made, or a manifest, to make its files again.
    """
    check_folder(folder := path_of(to))
    catch_file = taken(_Exporting, options).catch_file
    earlier = read_manifest(only(files_in(set)))
    chosen = earlier.set
    design = validated(Design, dict(earlier.design) | options)
    catch = earlier.catch_sentences if catch_file is None else texts_of(read_sentences(catch_file))
    made = lists.lists_of(chosen, design, catch)
    files = lists.files_of(chosen.pool.task, made, design)
    hashes = {name: file_hash(content) for name, content in files.items()}
    promised = {} if options or catch_file else earlier.files
    if changed := [name for name, hash in promised.items() if hashes.get(name) != hash]:
        warn(f"the manifest has other hashes for {', '.join(changed)}")
    manifest = Manifest(design=design, catch_sentences=catch, files=hashes, set=chosen)
    manifest._origin.lab = readings.lab_for(None, set)
    files["manifest.json"] = manifest.content(".json")
    if chosen.pool.task == "reading":
        say("These sentences have no prefix to cut at, so there is no page and no catch trial.")
    else:
        try:
            files |= lists.fetch_library()
        except UnavailableError as error:
            warn(f"the page will load jsPsych from the internet, since {error}")
    write_folder(folder, files)
    catches, longest = sum(row["group"] == CATCH for row in made[0]), max(map(len, made))
    say(f"{to} has {len(made)} lists of up to {longest} trials, {catches} of them catch trials.")
    return manifest
