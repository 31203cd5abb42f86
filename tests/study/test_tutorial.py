"""The tutorial's own commands, from the seeds to the verdict."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.servers import ROOT, put_on_path
from tests.support.tiny import GPT2, ROBERTA

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def test_the_tutorial_recovers_the_model_that_it_simulates(
    cli, tiny_folder, pytestconfig, monkeypatch, tmp_path
):
    """Tiny models and a shorter search stand in, unless pytest is given --real-tutorial."""
    text = TUTORIAL.replace("\\\n", "")
    if not pytestconfig.getoption("real_tutorial"):
        text = text.replace(GPT2, tiny_folder("gpt2")).replace(ROBERTA, tiny_folder("bert"))
        shorter = f"--max-evaluations 40 --vocabulary-size 200 --proposer {tiny_folder('bert')}"
        text = text.replace("contrasent pairs", f"contrasent pairs {shorter} --judge none")
        text = text.replace("--fluency-tolerance 2", "--judge none")
    for program in ("npm", "chromium"):
        put_on_path(program)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines():
        program, *words = shlex.split(line)
        words = [one for w in words for one in (sorted(Path().glob(w)) if "*" in w else [w])]
        if program == "contrasent":
            done = cli(*words)
            assert done.status == 0, done.err
        else:
            subprocess.run(
                [sys.executable if program == "python" else program, *words],
                check=True,
                timeout=300,
            )

    (verdict,) = re.findall(r"ends with:\n\n```\n(.*)\n```", text)
    assert done.out.splitlines()[-1] == verdict
    assert "Subjects: 8. Items: 8. Trials: 64." in done.out
    assert len(list(tmp_path.glob("build/study/*.png"))) == 2
