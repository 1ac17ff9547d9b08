"""Each analysis on a store, beside a script that does the same job on generic text with jaxlib's MLIR bindings."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from inputs import Inputs

Command = Sequence[str | Path]

_PEER = (sys.executable, Path(__file__).with_name("analytics_peer.py"))
_ANALYSES = ("stats --costs", "slice", "critical-path", "memory", "diff", "patterns")
# Each model's copies for 200,000 ops and for two million; the ops that a slice starts from; an edit for `diff`.
MODELS = {
    "TensorFlow": ("tf_nasnetlarge_train", (1, 10), "tf.AssignSubVariableOp", ('"tf.Relu"', '"tf.Relu6"')),
    "StableHLO": ("jax_gpt96_train", (2, 17), "stablehlo.sqrt", ("stablehlo.rsqrt", "stablehlo.sqrt")),
}


def analytics_jobs(inputs: Inputs, ours: Command) -> Mapping[str, Callable[[], tuple[Command, Command]]]:
    def commands(analysis: str, model: str, size: int) -> tuple[Command, Command]:
        name, copies, seed, edit = MODELS[model]
        source = inputs.model(name, copies[size])
        mine: Command = (*ours, *analysis.split(), inputs.store(source))
        peers: Command = (*_PEER, analysis.split()[0], inputs.by_reference(source, "--generic"))
        if analysis == "slice":
            return (*mine, f"MATCH (o:Op {{name: '{seed}'}}) RETURN o.id"), (*peers, seed)
        if analysis == "diff":
            edited = inputs.written(f"{source.stem}-edited", partial(_edited, source, *edit))
            differing = ("sh", "-c", '"$@"; test $? = 1', "sh", *mine, inputs.store(edited))
            return differing, (*peers, inputs.by_reference(edited, "--generic"))
        return mine, peers

    return {
        f"{analysis}, {model}, {label}": partial(commands, analysis, model, size)
        for size, label in enumerate(("200k", "2M"))
        for model in MODELS
        for analysis in _ANALYSES
    }


def _edited(source: Path, old: str, new: str) -> Iterator[str]:
    """With every hundredth op of one name given another."""
    seen = 0
    with source.open(encoding="utf-8") as lines:
        for line in lines:
            seen += old in line
            yield line.replace(old, new) if seen % 100 == 50 else line
