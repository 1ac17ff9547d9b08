"""The rules of executor graphs and their nodes."""

from collections.abc import Sequence

import numpy as np

from graphstore.errors import counted
from graphstore.facts import facts_of, registered_ops
from graphstore.ir.arrays import Ints, ints, lookup, where
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.canonical import CONTROL
from graphstore.syntax.form import Form
from graphstore.verify.rule import Rule, parent, require, require_counts, require_property, require_types, yielded
from graphstore.verify.tf_types import broadcastable, is_reference, is_tensor

_GRAPH = "tf_executor.graph"
_SOURCE = "tf_executor.NextIteration.Source"
_SINK = "tf_executor.NextIteration.Sink"
_TOKEN = "!tf_executor.token"


def _data(types: Sequence[str]) -> Sequence[str]:
    """The operand types ahead of the control tokens, which must come last."""
    count = types.index(CONTROL) if CONTROL in types else len(types)
    require(set(types[count:]) <= {CONTROL}, "has a data operand after a control token")
    return types[:count]


def _node(op: Form, inputs: int | None, outputs: int | None, regions: int = 0) -> tuple[Sequence[str], Sequence[str]]:
    """The types of the data that a node takes and gives, which must be so many, if a number is given."""
    require_counts(op, regions=regions)
    require(op.result_types[-1:] == [CONTROL], "needs a control token as its last result")
    taken, given = _data(op.operand_types), op.result_types[:-1]
    require(CONTROL not in given, "has a control token among its data results")
    for noun, wanted, found in (("data operand", inputs, taken), ("data result", outputs, given)):
        require(wanted in (None, len(found)), f"needs {counted(wanted or 0, noun)}, but has {len(found)}")
    return taken, given


def _require_tensor(type: str, element: str, role: str) -> None:
    require(is_tensor(type, element), f"needs a tensor of {element} as its {role}, but has {type}")


def _require_passed_on(inputs: Sequence[str], outputs: Sequence[str], *, choosing: bool = False) -> None:
    """A node that chooses among several inputs or outputs ignores subtypes, but can't make a reference."""
    for input in dict.fromkeys(inputs):
        for output in dict.fromkeys(outputs):
            makes_reference = choosing and is_reference(output) and not is_reference(input)
            fits = broadcastable(input, output, subtypes=not choosing) and not makes_reference
            require(fits, f"can't pass {input} on as {output}")


def _graph(op: Form) -> None:
    require_counts(op, operands=0, regions=1)
    yielded(op.regions[0], "tf_executor.fetch")


def _fetch(op: Form, graph: Form) -> None:
    require_counts(op, results=0)
    require_types("data operand", _data(op.operand_types), "its graph", graph.result_types)


def _island(op: Form) -> None:
    _, outputs = _node(op, 0, None, regions=1)
    require_types("data result", outputs, "its yield", yielded(op.regions[0], "tf_executor.yield"))
    require(not op.regions[0].arguments, "can't have block arguments")


def _switch(op: Form) -> None:
    (data, predicate), outputs = _node(op, 2, 2)
    _require_tensor(predicate, "i1", "predicate")
    _require_passed_on([data], outputs)


def _switch_n(op: Form) -> None:
    (data, index), outputs = _node(op, 2, canonical.integer(require_property(op, "num_outs", "an i64")))
    _require_tensor(index, "i32", "index")
    _require_passed_on([data], outputs, choosing=True)


def _merge(op: Form) -> None:
    inputs, (output, index) = _node(op, None, 2)
    require(inputs, "needs at least one data operand")
    _require_tensor(index, "i32", "second result")
    _require_passed_on(inputs, [output], choosing=True)


def _enter(op: Form) -> None:
    require_property(op, "frame_name", "a string")
    require_property(op, "is_constant", "a boolean", optional=True)
    require_property(op, "parallel_iterations", "an i64", optional=True)
    _require_passed_on(*_node(op, 1, 1))


def _loop_condition(op: Form) -> None:
    (input,), (output,) = _node(op, 1, 1)
    _require_tensor(input, "i1", "operand")
    _require_tensor(output, "i1", "result")


def _source(op: Form) -> None:
    require_counts(op, operands=0)
    require(_node(op, 0, 2)[1][1] == _TOKEN, f"needs {_TOKEN} as its second result")


def _first_producer(tables: Tables, ops: Ints) -> Ints:
    return lookup(ints(tables.values, "op"), tables.operand(ops, 0))


def _sink(op: Form, source: Form) -> None:
    require_counts(op, results=0)
    require(source and source.name == _SOURCE, f"needs the token of a '{_SOURCE}' as its first operand")
    require_types("data operand", _data(op.operand_types), "its source", [_TOKEN, source.result_types[0]])


def check_graphs(tables: Tables) -> None:
    """A graph holds only nodes, and each loop's source has one sink."""
    graphs = where(tables.named(_GRAPH))
    if not len(graphs):
        return
    held = tables.block_ops.of(tables.entry_block(graphs))
    nodes = [op for op in registered_ops() if op.startswith("tf_executor.") and _GRAPH in facts_of(op).parents]
    tables.refuse(held[~tables.named(*nodes)[held]], f"can't stand directly in '{_GRAPH}'; put it in an island")

    if len(sources := where(tables.named(_SOURCE))):
        tokens, used = tables.op_results.nth(sources, 1), ints(tables.uses, "value")
        sunk = np.isin(tokens, tables.operand(where(tables.named(_SINK)), 0))
        used_once = np.bincount(used, minlength=len(tables.values))[tokens] == 1
        tables.refuse(sources[~(sunk & used_once)], f"needs one '{_SINK}', and nothing else, to use its token")


RULES = [
    Rule((_GRAPH,), _graph),
    Rule(("tf_executor.fetch",), _fetch, parent),
    Rule(("tf_executor.island",), _island, any_size=True),
    Rule(("tf_executor.yield",), lambda op: require_counts(op, results=0), any_size=True),
    Rule(("tf_executor.Switch",), _switch),
    Rule(("tf_executor._SwitchN",), _switch_n, reads_values=True),
    Rule(("tf_executor.Merge",), _merge),
    Rule(("tf_executor.Enter",), _enter, reads_values=True),
    Rule(("tf_executor.Exit",), lambda op: _require_passed_on(*_node(op, 1, 1))),
    Rule(("tf_executor.LoopCond",), _loop_condition),
    Rule(("tf_executor.ControlTrigger",), lambda op: _node(op, 0, 0)),
    Rule((_SOURCE,), _source),
    Rule((_SINK,), _sink, _first_producer),
]
