"""contrasent as pip installs it, outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv

from tests.support.servers import ROOT


def copy_source(folder):
    """What the Dockerfile copies, and no more."""
    for line in re.findall(r"^COPY (.*) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        for name in line.split():
            assert f"!{name}" in (ROOT / ".dockerignore").read_text().split()
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def install(requirement, folder):
    """Gives the new environment's programs. It borrows this one's libraries, not its contrasent."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    borrowed = packages / "borrowed.pth"
    borrowed.write_text(sysconfig.get_path("purelib"))
    pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--ignore-installed"]
    subprocess.run(
        [*pip, "--no-deps", "--no-index", "--no-build-isolation", requirement], check=True
    )
    where = [folder / "bin/python", "-c", "import contrasent; print(*contrasent.__path__)"]
    assert subprocess.check_output(where, cwd=folder, text=True).strip() == f"{packages}/contrasent"
    return folder / "bin"


def build_wheel(source):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-twheel"], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"
