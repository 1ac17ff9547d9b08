"""What the passes that merge equal ops share."""

import polars as pl

from graphstore import steps
from graphstore.passes import Context


def merge(ir: Context, repeats: pl.DataFrame) -> None:
    """Erases each `op`, and gives its users the results of its `leader`."""
    steps.replace_uses(ir, ir.results(repeats["op"]).select("value", by=ir.results(repeats["leader"])["value"]))
    steps.erase(ir, repeats["op"])
