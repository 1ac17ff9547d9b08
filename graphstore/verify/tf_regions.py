"""The structure of TensorFlow's ops that hold regions: its control flow, and tfg's graphs and functions."""

from graphstore.errors import counted
from graphstore.syntax.form import Form
from graphstore.verify.rule import Rule, require, require_counts


def _yielded(op: Form) -> list[int]:
    """How many values each region yields."""
    endings = [region.contents.ending for region in op.regions]
    require(all(ending and ending.name == "tf.Yield" for ending in endings), "needs each region to end in a tf.Yield")
    return [len(ending.operand_types) for ending in endings if ending]


def _branches(op: Form) -> None:
    require_counts(op, operands=1, regions=2 if op.name == "tf.IfRegion" else max(len(op.regions), 1))
    require(not any(region.arguments for region in op.regions), "needs regions without arguments")
    results = len(op.result_types)
    require(set(_yielded(op)) == {results}, f"needs each region to yield {counted(results, 'value')}")


def _while(op: Form) -> None:
    carried = len(op.operands)
    require_counts(op, results=carried, regions=2)
    condition, body = _yielded(op)
    arguments = {len(region.arguments) for region in op.regions}
    require(arguments == {carried}, f"needs each region to take {counted(carried, 'argument')}")
    require(condition in (1, carried + 1), "needs its condition to yield one value, alone or ahead of its arguments")
    require(body == carried, f"needs its body to yield {counted(carried, 'value')}")


def _generator(op: Form) -> None:
    require_counts(op, regions=3)
    _yielded(op)


def _graph(op: Form) -> None:
    require_counts(op, operands=0, results=0, regions=1)
    require(op.regions[0].contents.blocks == 1, "needs a body of one block")


RULES = [
    Rule(("tf.IfRegion", "tf.CaseRegion"), _branches),
    Rule(("tf.WhileRegion",), _while),
    Rule(("tf.GeneratorDatasetRegion",), _generator),
    Rule(("tf.ToBool",), lambda op: require_counts(op, operands=1, results=1)),
    Rule(("tfg.graph", "tfg.func"), _graph),
]
