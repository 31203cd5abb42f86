"""A model's files run no code unless the operator asks for it."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

from contrasent.core.errors import ModelError
from tests.support import tiny

CODE = """
from pathlib import Path
from transformers import GPT2Config, GPT2LMHeadModel

Path({mark!r}).touch()

class OwnConfig(GPT2Config):
    model_type = "own"

class OwnModel(GPT2LMHeadModel):
    config_class = OwnConfig
"""


def test_a_models_own_code_runs_only_when_it_is_trusted(cli, cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "kept")
    )
    folder, mark = shutil.copytree(cohort[0], tmp_path / "own"), tmp_path / "ran"
    (folder / "code.py").write_text(CODE.format(mark=str(mark)))
    config = json.loads((folder / "config.json").read_text())
    classes = {"AutoConfig": "code.OwnConfig", "AutoModelForCausalLM": "code.OwnModel"}
    config |= {"model_type": "own", "auto_map": classes}
    (folder / "config.json").write_text(json.dumps(config))

    command = ["next-word", "It is", "--vocabulary-size=5", "--json", "--model"]
    assert "--trust-remote-code" in cli(*command, folder).err
    assert not mark.exists()
    trusted = json.loads(cli(*command, folder, "--trust-remote-code").out)
    assert mark.exists()
    assert trusted["log_probs"] == json.loads(cli(*command, cohort[0]).out)["log_probs"]


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
def test_a_pickle_that_holds_a_call_is_refused(cohort, tmp_path):
    class Call:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    folder = shutil.copytree(cohort[0], tmp_path / "old")
    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Call()))
    with pytest.raises(ModelError, match="get them as safetensors"):
        tiny.load(folder)
    assert not (tmp_path / "ran").exists()
