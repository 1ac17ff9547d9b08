"""What is timed. Each job gives our command and its peer's, and makes their input only when it is run."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from analytics_jobs import analytics_jobs
from display_jobs import display_jobs
from inputs import Inputs

Command = Sequence[str | Path]
Job = Callable[[], tuple[Command, Command]]

OURS = (sys.executable, "-m", "graphstore")
TEMPLATES = Path(__file__).with_name("templates")
EXAMPLE = Path(__file__).parents[1] / "examples" / "classifier.mlir"
SIZES = {"200k": 1, "2M": 10}
"""In multiples of 200,000 ops."""

PRUNE = "tf-executor-graph-pruning"
_THREE_OPS = """MATCH (:Op {name: 'tf.AddV2'})-[:FEEDS]->(:Op {name: 'tf.ConcatV2'})-[:FEEDS]->(o:Op {name: 'tf.Relu'})
    RETURN o.line"""
_IN_PYTHON = """import pathlib, sys, graphstore
store = graphstore.read(sys.argv[1])
store.transform(sys.argv[2])
pathlib.Path(sys.argv[3]).write_text(store.to_mlir())"""
_ON_EXECUTOR_FORM = (
    PRUNE,
    "tf-executor-island-coarsening",
    "tf-executor-to-functional-conversion",
    "tf-executor-update-control-dependencies",
    "tf-verify-for-export",
)
_ON_ONE_ISLAND = ("tf-executor-break-up-islands", "tf-executor-split-into-island-per-op", "canonicalize")
_ON_FUNCTIONAL_FORM = ("tf-functional-to-executor-conversion", "tf-dialect-to-executor-v1", "tf-dialect-to-executor-v2")


def _flag_of(template: Path) -> str:
    """A template is named PASS.mlir or PASS.SHAPE.mlir, and may open with `// flag: PASS=OPTIONS`."""
    first = template.read_text().partition("\n")[0]
    return first.removeprefix("// flag: ") if first.startswith("// flag: ") else template.name.partition(".")[0]


def jobs(inputs: Inputs, mlir_opt: str) -> dict[str, Job]:
    def opt(flag: str, source: Callable[[], Path], *peers_flags: str) -> Job:
        def commands() -> tuple[Command, Command]:
            arguments: Command = (source(), *([f"--{flag}"] if flag else []), "-o", inputs.folder / "output")
            return (*OURS, "opt", *arguments), (inputs.reference, *arguments, *peers_flags)

        return commands

    def executor_form(size: int) -> Path:
        return inputs.model("tf_nasnetlarge_train", size)

    def functional_form(size: int) -> Path:
        return inputs.by_reference(executor_form(size), "--tf-executor-to-functional-conversion")

    def one_island(size: int) -> Path:
        return inputs.by_reference(functional_form(size), "--tf-functional-to-executor-conversion")

    def stablehlo(size: int) -> Path:
        return inputs.model("jax_gpt96_train", 1 if size == 1 else 17)

    def located(size: int) -> Path:
        return inputs.by_reference(stablehlo(size), "--debuginfo", "--local-scope")

    def load(size: int) -> tuple[Command, Command]:
        (store := inputs.folder / "loaded.kuzu").unlink(missing_ok=True)
        return (*OURS, "load", store, executor_form(size)), opt("", partial(executor_form, size))()[1]

    def in_python(size: int) -> tuple[Command, Command]:
        ours: Command = (sys.executable, "-c", _IN_PYTHON, executor_form(size), PRUNE, inputs.folder / "output")
        return ours, opt(PRUNE, partial(executor_form, size))()[1]

    def stats(size: int) -> tuple[Command, Command]:
        generic = inputs.by_reference(executor_form(size), "--generic")
        peer: Command = (mlir_opt, generic, "--allow-unregistered-dialect", "--print-op-stats", "-o", "/dev/null")
        return (*OURS, "stats", inputs.store(executor_form(size))), peer

    def pattern(size: int) -> tuple[Command, Command]:
        """The peer is asked only for the last of the three ops."""
        generic = inputs.by_reference(executor_form(size), "--generic")
        matcher = ("--allow-unregistered-dialect", "-c", 'match hasOpName("tf.Relu")')
        peer: Command = (mlir_opt.replace("mlir-opt", "mlir-query"), generic, *matcher)
        return (*OURS, "query", inputs.store(executor_form(size)), _THREE_OPS), peer

    def corpus() -> tuple[Command, Command]:
        folder, out = inputs.corpus(1000), inputs.folder / "outputs"
        out.mkdir(exist_ok=True)
        loop = 'for file in "$2"/*; do "$1" --cse "$file" -o "$3/${file##*/}"; done'
        return (*OURS, "opt", folder, "--cse", "--out-dir", out), ("sh", "-c", loop, "sh", mlir_opt, folder, out)

    found = {f"{PRUNE}, 20 ops": opt(PRUNE, lambda: EXAMPLE), "cse, 1,000 files": corpus}
    for label, size in SIZES.items():
        sources = dict.fromkeys(_ON_EXECUTOR_FORM, partial(executor_form, size))
        sources |= dict.fromkeys(_ON_ONE_ISLAND, partial(one_island, size))
        sources |= dict.fromkeys(_ON_FUNCTIONAL_FORM, partial(functional_form, size))
        sources |= dict.fromkeys(("cse", "inline"), partial(stablehlo, size))
        found |= {f"{flag}, {label}": opt(flag, source) for flag, source in sources.items()}
        for path in sorted(TEMPLATES.iterdir()):
            found[f"{path.stem}, {label}"] = opt(_flag_of(path), partial(inputs.repeated, path, 200_000 * size))
        shuffled = partial(inputs.shuffled, 200_000 * size)
        found |= {
            f"topological-sort, {label}": opt("topological-sort", shuffled, "--allow-unregistered-dialect"),
            f"StableHLO, no pass, {label}": opt("", partial(stablehlo, size)),
            f"StableHLO with inline locations, {label}": opt(
                "", partial(located, size), "--debuginfo", "--local-scope"
            ),
            f"pruning through the Python API, {label}": partial(in_python, size),
            f"load, {label}": partial(load, size),
            f"stats, {label}": partial(stats, size),
            f"three-op pattern, {label}": partial(pattern, size),
        }
    return found | dict(analytics_jobs(inputs, OURS)) | dict(display_jobs(inputs, OURS))
