"""The call `export`, and its steps, which a gateway takes too."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from contrasent.api.inputs import files_in, only, path_of, texts_of
from contrasent.api.signatures import documented, options_in
from contrasent.core.columns import CATCH
from contrasent.core.errors import InputError, UnavailableError, say, warn
from contrasent.core.files import file_hash
from contrasent.io.lists import read_sentences
from contrasent.io.output import check_folder, write_folder
from contrasent.schema import Input, taken, validated
from contrasent.study import readings
from contrasent.study.design import Design, Wording
from contrasent.study.documents import Manifest, StimulusSet, read_manifest
from contrasent.study.jspsych import fetch_library
from contrasent.study.list_files import files_of
from contrasent.study.lists import lists_of
from contrasent.study.wording import read_practice, read_prose


class Exporting(Input):
    catch_file: Path | None = None
    """Your own sentences for catch trials. For cloze, each ends on an obvious word."""
    consent_file: Path | None = None
    """Plain text that a participant must agree to first."""
    instructions_file: Path | None = None
    """Plain text in place of the task's own instructions."""
    practice_file: Path | None = None
    """Trials that are not saved, one a line. A pair is "A | B", or two columns."""


@documented(options_in(Design, Exporting))
def export(set: Any, to: str | PathLike[str], **options: Any) -> Manifest:
    """Write counterbalanced lists for jsPsych, PsychoPy and BIDS, with a manifest.

    It takes what `select` made, or a manifest, to make its files again.
    """
    check_folder(folder := path_of(to))
    manifest = manifest_for(set, options)
    manifest._origin.lab = readings.lab_for(None, set)
    files = folder_of(manifest)
    if manifest.task == "reading":
        say("These sentences have no prefix to cut at, so there is no page without `rating`.")
    else:
        try:
            files |= fetch_library()
        except UnavailableError as error:
            warn(f"the page will run without jsPsych, since {error}")
    write_folder(folder, files)
    made = lists_of(manifest.set, manifest.design, manifest.catch_sentences)
    catches, longest = sum(row["group"] == CATCH for row in made[0]), max(map(len, made))
    say(f"{to} has {len(made)} lists of up to {longest} trials, {catches} of them catch trials.")
    if manifest.design.datapipe:
        say(f"On DataPipe, enable data collection, and the assignment of {len(made)} conditions.")
    return manifest


def manifest_for(set: Any, options: Mapping[str, Any]) -> Manifest:
    """`options` are those of `Design` and `Exporting`. What they leave open, a manifest tells."""
    given = taken(Exporting, options := dict(options))
    earlier = read_manifest(only(files_in(set)))
    design = validated(Design, dict(earlier.design) | options)
    catch, words = earlier.catch_sentences, dict(earlier.wording)
    if given.catch_file:
        catch = texts_of(read_sentences(given.catch_file))
    for name, file in (("consent", given.consent_file), ("instructions", given.instructions_file)):
        words |= {name: read_prose(file)} if file else {}
    if given.practice_file:
        task = earlier.model_copy(update={"design": design}).task
        words["practice"] = read_practice(given.practice_file, task)
    manifest = planned(earlier.set, design, validated(Wording, words), catch)
    promised = earlier.files if not options and given == Exporting() else {}
    if changed := [name for name, hash in promised.items() if manifest.files.get(name) != hash]:
        warn(f"the manifest has other hashes for {', '.join(changed)}")
    return manifest


def planned(
    chosen: StimulusSet, design: Design, wording: Wording, catch: Sequence[str]
) -> Manifest:
    """An experiment that can be run. One that cannot is refused."""
    plan = Manifest(design=design, wording=wording, catch_sentences=[*catch], files={}, set=chosen)
    is_for_a_page = wording != Wording() or design.completion_url or design.datapipe
    if plan.task == "reading" and is_for_a_page:
        raise InputError(
            "this set's sentences are only read, so it has no page for consent, instructions, "
            "practice, `completion_url` or `datapipe`; drop them, or ask for a `rating`"
        )
    return _with_hashes(plan, files_of(plan))


def folder_of(manifest: Manifest) -> dict[str, bytes]:
    """All but jsPsych itself. The hashes in it are of these files, whichever version planned."""
    files = files_of(manifest)
    return files | {"manifest.json": _with_hashes(manifest, files).content(".json")}


def _with_hashes(manifest: Manifest, files: Mapping[str, bytes]) -> Manifest:
    hashes = {name: file_hash(content) for name, content in files.items()}
    return manifest.model_copy(update={"files": hashes})
