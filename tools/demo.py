"""`make demo`: start the stack, submit sentences to it over REST, and stop it again."""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from contrasent.http.access import LOOPBACK, free_port, listens

MODELS = "openai-community/gpt2,FacebookAI/roberta-base"
SENTENCES = [
    "The doctor asked whether I had been sleeping well.",
    "Our team lost the game in the final minute.",
    "You can find fresh bread at the corner shop.",
    "We should leave early if the roads are bad.",
]
# A short search. By default each sentence gets a minute.
SEARCH = "--vocabulary-size 1000 --max-evaluations 250"


def command(*arguments: str) -> list[str]:
    print(f"\n$ contrasent {shlex.join(arguments)}", flush=True)
    return [str(Path(sys.executable).with_name("contrasent")), *arguments]


def main(data_dir: str) -> int:
    port = free_port()
    up = command(
        "up", "--models", MODELS, "--proposer", "none", "--port", str(port), "--data-dir", data_dir
    )
    with subprocess.Popen(up) as stack:
        try:
            while not listens(port):
                if stack.poll() is not None:
                    return stack.returncode
                time.sleep(0.5)
            time.sleep(0.5)  # for `up` to have its say first
            server = f"http://{LOOPBACK}:{port}"
            return subprocess.call(
                command("synthesize", "--server", server, *SEARCH.split(), *SENTENCES)
            )
        except KeyboardInterrupt:
            return 130
        finally:
            stack.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="contrasent-demo-") as folder:
        sys.exit(main(folder))
