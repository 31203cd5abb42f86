"""A jsPsych page, and the copy of jsPsych that lets it run offline."""

import base64
import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from contrasent.core.errors import UnavailableError
from contrasent.study.stimuli.documents import Task
from contrasent.study.stimuli.lists import Row

_SCRIPT = "dist/index.browser.min.js"
_FETCH_SECONDS = 60


class _Part(NamedTuple):
    name: str
    package: str
    path: str
    integrity: str


_LIBRARY = (
    _Part(
        "jspsych.css",
        "jspsych@8.3.0",
        "css/jspsych.css",
        "sha384-+gGUkbtw2BJWSroKW2jzIEXGe7KxdycJ0Bo+CqzpIOSBHOYEHHRWETaV+v2mpdWX",
    ),
    _Part(
        "jspsych.js",
        "jspsych@8.3.0",
        _SCRIPT,
        "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B",
    ),
    _Part(
        "html-button-response.js",
        "@jspsych/plugin-html-button-response@2.1.0",
        _SCRIPT,
        "sha384-tPGtXEC8xEbInWvarnxvJ3fyzeXwRDS0QjGUts+TGQ9I8OCxiqsv9lxTS3mEN6um",
    ),
    _Part(
        "survey-text.js",
        "@jspsych/plugin-survey-text@2.1.1",
        _SCRIPT,
        "sha384-zsqp5G+ns0FQC22XQVyTA7zUWUP0trh2p9cvQlQhqen2al1J+llHID217LltT/WJ",
    ),
)


def files_of(task: Task, lists: Sequence[Sequence[Row]]) -> dict[str, bytes]:
    study = {"task": task, "library": [part._asdict() for part in _LIBRARY], "lists": lists}
    page = files(__package__).joinpath("page")
    found = {f"jspsych/{n}": page.joinpath(n).read_bytes() for n in ("index.html", "experiment.js")}
    return found | {"jspsych/study.js": f"const STUDY = {json.dumps(study, indent=1)};\n".encode()}


def fetch_library() -> dict[str, bytes]:
    """With npm, which knows the lab's mirror and proxy, and keeps a cache."""
    if (npm := shutil.which("npm")) is None:
        raise UnavailableError("npm is not installed")
    packages = dict.fromkeys(part.package for part in _LIBRARY)
    command = [npm, "pack", "--prefer-offline", "--fetch-retries=0", "--ignore-scripts", *packages]
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, check=True, timeout=_FETCH_SECONDS
            )
            return {f"jspsych/lib/{part.name}": _unpack(part, Path(folder)) for part in _LIBRARY}
        except (subprocess.SubprocessError, OSError, tarfile.TarError, KeyError) as error:
            raise UnavailableError(f"npm could not fetch it ({type(error).__name__})") from error


def _unpack(part: _Part, folder: Path) -> bytes:
    name = part.package.removeprefix("@").replace("/", "-").replace("@", "-")
    with tarfile.open(folder / f"{name}.tgz") as archive:
        content = (archive.extractfile(f"package/{part.path}") or io.BytesIO()).read()
    if f"sha384-{base64.b64encode(hashlib.sha384(content).digest()).decode()}" != part.integrity:
        raise UnavailableError(f"npm gave another {part.package} than the published one")
    return content
