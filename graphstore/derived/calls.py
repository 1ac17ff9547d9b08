"""The functions that an op runs."""

import numpy as np
import polars as pl

from graphstore.derived.symbols import references
from graphstore.ir.arrays import Ints, ints, lookup
from graphstore.ir.tables import Tables

FUNCTION = "func.func"

CALLS = {
    "func.call": ("callee",),
    "tf.LegacyCall": ("f",),
    "tf.PartitionedCall": ("f",),
    "tf.RemoteCall": ("f",),
    "tf.StatefulPartitionedCall": ("f",),
    "tf.TPUPartitionedCall": ("f",),
    "tf_device.cluster_func": ("func",),
}
"""The ops that return what one function does, with the attribute that names it."""

# TensorFlow's analyses leave out a loop's condition.
CALLERS = CALLS | {
    "tf.Case": ("branches",),
    "tf.If": ("then_branch", "else_branch"),
    "tf.While": ("body",),
    "tf.XlaCallModule": ("function_list",),
}


def callees(tables: Tables) -> pl.DataFrame:
    """Each `op` among CALLERS, with each `function` that it runs."""
    theirs = tables.named(*CALLERS)[ints(tables.attributes, "op")]
    if not theirs.any():
        return pl.DataFrame(schema={"op": pl.Int32, "function": pl.Int32})
    found = references(tables, tables.attributes.filter(theirs))
    roles = [f"{name} {attribute}" for name, attributes in CALLERS.items() for attribute in attributes]
    role = tables.ops["name"].gather(found["op"]).cast(pl.String) + " " + found["attribute"].cast(pl.String)
    kept = role.is_in(roles).to_numpy() & lookup(tables.named(FUNCTION), ints(found, "target"), False)
    return found.filter(kept).select("op", function="target").cast(pl.Int32)


def first_argument(tables: Tables, callers: Ints) -> Ints:
    """The index of the operand that each op passes as its functions' first argument."""
    return tables.named("tf.Case", "tf.If", "tf.RemoteCall")[callers].astype(np.int32)
