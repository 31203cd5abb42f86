"""The command `export`."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json

from contrasent.cli.console import say, warn
from contrasent.cli.flags import Flags, Given
from contrasent.cli.inputs import told
from contrasent.cli.setting_flags import fields_of
from contrasent.core.errors import UnavailableError
from contrasent.core.materials import file_hash
from contrasent.io.lists import read_sentences
from contrasent.io.output import check_folder, write_folder
from contrasent.study.documents import CATCH, Design, Manifest, read_set, set_of


def export(
    *,
    stimuli: Annotated[
        Path,
        typer.Argument(help="What `select` wrote, or a manifest, to make its files again."),
    ],
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder.")],
    given: Annotated[Given, Flags(fields_of(Design))],
    catch_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Your own sentences for catch trials. For cloze, each ends on an obvious word.",
        ),
    ] = None,
) -> None:
    """Write counterbalanced lists for jsPsych, PsychoPy and BIDS, with a manifest."""
    from contrasent.study.formats import fetch_library, files_of
    from contrasent.study.lists import default_catch_sentences, lists_of

    check_folder(to)
    read = read_set(stimuli)
    earlier, chosen = read if isinstance(read, Manifest) else None, set_of(read)
    design = Design(**(dict(earlier.design) if earlier else {}) | given)
    catch = earlier.catch_sentences if earlier else default_catch_sentences()
    catch = catch if catch_file is None else told(read_sentences(catch_file)).texts

    lists = lists_of(chosen, design, catch)
    files = files_of(chosen.pool.task, lists, design)
    hashes = {name: file_hash(content) for name, content in files.items()}
    promised = earlier.files if earlier and not (given or catch_file) else {}
    if changed := [name for name, hash in promised.items() if hashes.get(name) != hash]:
        warn(f"the manifest has other hashes for {', '.join(changed)}")
    manifest = Manifest(design=design, catch_sentences=catch, files=hashes, set=chosen)
    files["manifest.json"] = to_json(manifest, indent=2) + b"\n"
    if chosen.pool.task == "reading":
        say("These sentences have no prefix to cut at, so there is no page and no catch trial.")
    else:
        try:
            files |= fetch_library()
        except UnavailableError as error:
            warn(f"the page will load jsPsych from the internet, since {error}")
    write_folder(to, files)
    catches = sum(row["group"] == CATCH for row in lists[0])
    longest = max(map(len, lists))
    print(f"{to} has {len(lists)} lists of up to {longest} trials, {catches} of them catch trials.")
