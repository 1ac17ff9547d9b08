"""A named query, an export, a drawing and a report from a store, beside scripts on jaxlib's MLIR bindings."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from analytics_jobs import MODELS, Command
from inputs import Inputs

_PEER = (sys.executable, Path(__file__).with_name("display_peer.py"))


def display_jobs(inputs: Inputs, ours: Command) -> Mapping[str, Callable[[], tuple[Command, Command]]]:
    tables, drawing, page = (inputs.folder / name for name in ("tables", "drawing.svg", "report.html"))
    # What follows the input in our command, and in the peer's.
    arguments: dict[str, tuple[Command, Command]] = {
        "query": (["largest-tensors"], []),
        "export": ([tables], [tables]),
        "draw": (["-o", drawing], [drawing]),
        "report": (["-o", page], [page]),
    }

    def commands(job: str, model: str, size: int) -> tuple[Command, Command]:
        name, copies, *_ = MODELS[model]
        source, (mine, peers) = inputs.model(name, copies[size]), arguments[job]
        return (*ours, job, inputs.store(source), *mine), (
            *_PEER,
            job,
            inputs.by_reference(source, "--generic"),
            *peers,
        )

    return {
        f"{job}, {model}, {label}": partial(commands, job, model, size)
        for size, label in enumerate(("200k", "2M"))
        for model in MODELS
        for job in arguments
    }
