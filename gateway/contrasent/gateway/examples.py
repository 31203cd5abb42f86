"""The examples in the OpenAPI docs. They name the deployment's own models, so they run as shown."""

from typing import Any

from fastapi import Body

from contrasent.gateway.deployment import Deployment


def job_examples(deployment: Deployment) -> Any:
    job = {
        "sentences": ["The children walked home before the rain started."],
        "models": _names(deployment)[:2],
        "vocabulary_size": 500,
    }
    sampler = "masked" if deployment.default_proposer else "random"
    limits = {"max_evaluations": 10} | ({} if deployment.default_judge else {"fluency": False})
    search = {"sampler": sampler, "seed": 1, **limits}
    grid = {"acceptance": ["greedy", "annealing"]}
    examples: dict[str, dict[str, Any]] = {
        "synthesize": job | search,
        "score": job,
        "compare": job | {"search": search, "grid": grid},
        "surprisal": {"sentences": job["sentences"], "model": _names(deployment)[0]},
    }
    if deployment.default_proposer:
        examples["pairs"] = job | limits
        neuron = {"model": _names(deployment)[0], "layer": 1, "unit": 0}
        examples["dream"] = {"sentences": job["sentences"], **neuron, **limits}
    return Body(
        discriminator="kind",
        openapi_examples={kind: {"value": {"kind": kind, **e}} for kind, e in examples.items()},
    )


def model_example(deployment: Deployment, **fields: Any) -> Any:
    example = {"model": _names(deployment)[0], **fields}
    return Body(openapi_examples={"example": {"value": example}})


def _names(deployment: Deployment) -> list[str]:
    return deployment.default_models or ["openai-community/gpt2", "FacebookAI/roberta-base"]
