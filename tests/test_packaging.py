"""What gets installed, and what each host can do without."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from contrasent.cli import extras
from tests.support.servers import ROOT


def test_the_files_that_the_dockerfile_copies_build_a_whole_wheel(tmp_path):
    for line in re.findall(r"^COPY (.*) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        for name in line.split():
            assert f"!{name}" in (ROOT / ".dockerignore").read_text().split()
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                ROOT / name, tmp_path / name
            )
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-twheel"], cwd=tmp_path, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        names = set(wheel.namelist())
    assert "contrasent/__init__.py" not in names
    assert names >= {
        "contrasent/core/data/subtlex-us.tsv",
        "contrasent/core/data/fragments.txt",
        "contrasent/core/data/unattested.txt",
        "contrasent/models/sample.txt",
        "contrasent/study/stimuli/catch.txt",
        "contrasent/study/formats/page/index.html",
        "contrasent/study/formats/page/experiment.js",
        "contrasent/gateway/store/migrations/versions/0001_jobs_and_runs.py",
        *(
            f"contrasent/{path.parent.name}/py.typed"
            for path in ROOT.glob("*/contrasent/*/__init__.py")
        ),
    }


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        (
            "contrasent.cli.main",
            "torch transformers fastapi celery sqlalchemy scipy matplotlib openpyxl",
        ),
        ("contrasent.worker.local", "torch fastapi celery"),
        ("contrasent.worker.tasks", "torch fastapi uvicorn alembic"),
        ("contrasent.gateway.app", "torch matplotlib sklearn contrasent.search"),
    ],
)
def test_a_part_imports_nothing_from_other_extras(module, unused):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(unused.split()) & set(loaded)


def test_a_command_that_lacks_an_extra_names_it(cli, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    assert "pip install '.[models]'" in cli("next-word", "--model", "a", "It").err
