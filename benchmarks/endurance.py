"""Loads 1,000 real programs, twenty million ops, into one store, and times queries and changes to it.

It needs 15 GB of free disk.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from inputs import Inputs
from jobs import EXAMPLE, OURS, PRUNE, Command
from run import SHARED, measure

MODELS = (
    "tf_resnet50_train",
    "tf_transformer12_train",
    "tf_efficientnetb0_infer",
    "jax_gpt4_train",
    "jax_gpt6_train_debug",
)
RULE = EXAMPLE.parent / "rules" / "forward-identity.cypher"
HOUR = 3600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=SHARED / "programs")
    parser.add_argument("--count", type=int, default=1000, help="of programs")
    options = parser.parse_args()

    print("| command | time | memory | file |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs, corpus, store = Inputs(folder, options.programs, folder), folder / "corpus", folder / "all.kuzu"
        corpus.mkdir()
        for number, model in zip(range(options.count), itertools.cycle(MODELS)):
            (corpus / f"{number}.mlir").hardlink_to(inputs.model(model))
        commands: dict[str, Command] = {
            "`load` of all": ("load", store, corpus),
            "`stats`": ("stats", store),
            "`load` of one more small program": ("load", store, EXAMPLE),
            "pruning that program": ("transform", store, "-p", PRUNE, "--program", EXAMPLE.stem),
            "pruning and a rule on all": ("transform", store, "-p", f"{PRUNE},{RULE}"),
        }
        for title, command in commands.items():
            run = measure((*OURS, *command), HOUR)
            print(f"| {title} | {run} | {run.megabytes:,.0f} MB | {store.stat().st_size >> 20:,} MB |", flush=True)


if __name__ == "__main__":
    main()
