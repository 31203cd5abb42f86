"""The tutorial's own commands, from the seeds to the verdict."""

import re
import runpy
import shlex
import sys
from contextlib import contextmanager

from tests.support.hosting import hosting
from tests.support.servers import ROOT
from tests.support.stack import up

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
START, COMMANDS = re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL)
(VERDICT,) = re.findall(r"ends with:\n\n```\n(.*)\n```", TUTORIAL)


@contextmanager
def stack_for(is_real, folder, redis_url):
    """Its address, and what changes in the commands. Hash models cannot pass a catch trial."""
    if is_real:
        with up(folder / "data", *shlex.split(START)[2:]) as stack:
            stack.wait_until_ready()
            yield stack.url, {}
        return
    shorter = "contrasent pairs --max-evaluations 30 --beam 2 --vocabulary-size 40 --no-fluency"
    changes = {"FacebookAI/roberta-base": "b", "contrasent pairs": shorter}
    with hosting(folder, redis_url) as gateway:
        yield gateway.url, changes | {"contrasent host": "contrasent host --catch 0"}


def test_the_tutorial_recovers_the_model_that_it_simulates(
    cli, redis_url, pytestconfig, monkeypatch, tmp_path
):
    """Hash models stand in, unless pytest is given --real-tutorial."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    with stack_for(pytestconfig.getoption("real_tutorial"), tmp_path, redis_url) as (url, changes):
        changes["http://127.0.0.1:8000"] = url

        def changed(text):
            return re.sub("|".join(map(re.escape, changes)), lambda old: changes[old[0]], text)

        for line in COMMANDS.splitlines():
            program, *words = shlex.split(changed(line))
            if program == "export":
                monkeypatch.setenv(*words[0].split("=", 1))
            elif program == "python":
                monkeypatch.setattr(sys, "argv", words)
                runpy.run_path(words[0], run_name="__main__")
            else:
                done = cli(*words)
                assert done.status == 0, done.err
                if hosted := re.search(r"Experiment (\w+) is open.*\nLink: (\S+)", done.out):
                    changes |= {"ID": hosted[1], "LINK": hosted[2]}

    assert done.out.splitlines()[-1] == changed(VERDICT)
    assert "Subjects: 8. Items: 8. Trials: 64." in done.out
    assert changed(VERDICT) in (tmp_path / "report.html").read_text()
