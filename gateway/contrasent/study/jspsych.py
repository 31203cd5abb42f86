"""A copy of jsPsych, in whose timeline the exported page runs if it is there."""

import base64
import hashlib
import io
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from contrasent.core.errors import UnavailableError

_TIMEOUT = 60  # seconds
_PACKAGE = "jspsych@8.3.0"
_PARTS = {
    "jspsych.css": (
        "css/jspsych.css",
        "+gGUkbtw2BJWSroKW2jzIEXGe7KxdycJ0Bo+CqzpIOSBHOYEHHRWETaV+v2mpdWX",
    ),
    "jspsych.js": (
        "dist/index.browser.min.js",
        "PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B",
    ),
}  # each with its path in the package, and its SHA-384


def fetch_library() -> dict[str, bytes]:
    """npm knows the lab's mirror and proxy, and caches."""
    if (npm := shutil.which("npm")) is None:
        raise UnavailableError("npm is not installed")
    command = [npm, "pack", "--prefer-offline", "--fetch-retries=0", "--ignore-scripts", _PACKAGE]
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=_TIMEOUT)
            with tarfile.open(Path(folder, f"{_PACKAGE.replace('@', '-')}.tgz")) as archive:
                return {f"jspsych/lib/{n}": _unpacked(archive, *part) for n, part in _PARTS.items()}
        except (subprocess.SubprocessError, OSError, tarfile.TarError, KeyError) as error:
            raise UnavailableError(f"npm could not fetch it ({type(error).__name__})") from error


def _unpacked(archive: tarfile.TarFile, path: str, hash: str) -> bytes:
    content = (archive.extractfile(f"package/{path}") or io.BytesIO()).read()
    if base64.b64encode(hashlib.sha384(content).digest()).decode() != hash:
        raise UnavailableError(f"npm gave another {_PACKAGE} than the published one")
    return content
