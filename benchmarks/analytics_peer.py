"""The analyses as one would write them with jaxlib's MLIR bindings: `analytics_peer.py JOB FILE [ARGUMENT]`.

They read generic text and print CSV. They cover what the benchmark's models have, which is islands and calls but no
loops, and they work out what they can once for each type.
"""

import csv
import gc
import math
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _jax_mlir_ext
from jaxlib.mlir.dialects import chlo, stablehlo

Rows = Iterable[Sequence[Any]]
Step = tuple[Any, list[int], list[int]]
"""An op, and the numbers of the values that it uses and makes."""

WRAPPERS = ("tf_executor.graph", "tf_executor.island")
ELEMENTWISE = {
    *(f"stablehlo.{name}" for name in ("add", "subtract", "multiply", "divide", "negate", "maximum", "compare")),
    *(f"stablehlo.{name}" for name in ("select", "convert", "exponential", "log", "power", "sqrt", "rsqrt", "tanh")),
    *(f"tf.{name}" for name in ("AddV2", "Sub", "Mul", "RealDiv", "Neg", "Cast", "Sqrt", "Rsqrt", "Pow", "Relu")),
}


def parse(path: str) -> Any:
    # Or else the bindings try to import a module for the dialect of each op that they are asked for.
    for dialect in ("tf", "tf_executor"):
        sys.modules[f"jaxlib.mlir.dialects.{dialect}"] = ModuleType(dialect)
    registry = ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(registry)
    context = ir.Context()
    context.append_dialect_registry(registry)
    stablehlo.register_dialect(context)
    chlo.register_dialect(context)
    context.allow_unregistered_dialects = True
    return ir.Module.parse(Path(path).read_bytes(), context)


def functions(module: Any) -> dict[str, Any]:
    return {op.attributes["sym_name"].value: op for op in module.body}


def is_public(function: Any) -> bool:
    return "sym_visibility" not in function.attributes or function.attributes["sym_visibility"].value == "public"


@cache
def size_of(type: Any) -> tuple[float, float]:
    """Elements and bytes."""
    if not isinstance(type, ir.ShapedType):
        return 0, 0
    if not type.has_static_shape:
        return math.nan, math.nan
    elements = math.prod(type.shape)
    return elements, elements * max(getattr(type.element_type, "width", 0) // 8, 1)


class Run:
    """A function's ops in order, with islands seen through and callees in the place of their calls."""

    def __init__(self, function: Any, callees: dict[str, Any]) -> None:
        self.steps: list[Step] = []
        self._callees = callees
        block = function.regions[0].blocks[0]
        self.values = list(block.arguments)
        self.returned = self._run(block, {value: number for number, value in enumerate(self.values)}, [])

    def _run(self, block: Any, numbers: dict[Any, int], tokens: list[int]) -> list[int]:
        *ops, terminator = block
        for op in ops:
            name, used = op.operation.name, [numbers[value] for value in op.operands]
            if name in WRAPPERS:
                made = [*self._run(op.regions[0].blocks[0], numbers, used), len(self.values) - 1]
            elif name == "func.call":
                body = self._callees[op.attributes["callee"].value].regions[0].blocks[0]
                made = self._run(body, dict(zip(body.arguments, used, strict=True)), tokens)
            else:
                # An op without results still has a token to wait for.
                results = list(op.results) or [None]
                made = list(range(len(self.values), len(self.values) + len(results)))
                self.values += results
                self.steps.append((op, used + tokens, made))
            numbers.update(zip(op.results, made, strict=False))
        return [numbers[value] for value in terminator.operands]


def runs(module: Any) -> Iterator[tuple[str, Run]]:
    callees = functions(module)
    return ((name, Run(function, callees)) for name, function in callees.items() if is_public(function))


def described(op: Any) -> tuple[str, int]:
    return op.operation.name, op.location.start_line


def stats(module: Any) -> Rows:
    count: Counter[str] = Counter()
    sizes: dict[str, float] = defaultdict(float)
    own: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    calls: dict[str, list[str]] = defaultdict(list)

    def visit(op: Any) -> Any:
        name = op.name
        count[name] += 1
        if name in WRAPPERS:
            return ir.WalkResult.ADVANCE
        results = [size_of(type) for type in op.results.types]
        sizes[name] += sum(size for _, size in results)
        if name in ELEMENTWISE:
            own[symbol][name] += results[0][0]
        elif name == "stablehlo.dot_general":
            shape = op.operands[0].type.shape
            axes = stablehlo.DotDimensionNumbers(op.attributes["dot_dimension_numbers"]).lhs_contracting_dimensions
            own[symbol][name] += 2 * results[0][0] * math.prod(shape[axis] for axis in axes)
        elif name in ("stablehlo.reduce", "tf.Sum", "tf.Mean"):
            own[symbol][name] += size_of(op.operands[0].type)[0] - results[0][0]
        elif name == "func.call":
            calls[symbol].append(op.attributes["callee"].value)
        return ir.WalkResult.ADVANCE

    for symbol, function in functions(module).items():  # noqa: B007 - `visit` reads it
        function.operation.walk(visit)

    @cache
    def flops(symbol: str, name: str) -> float:
        return own[symbol][name] + sum(flops(callee, name) for callee in calls[symbol])

    entries = [symbol for symbol, function in functions(module).items() if is_public(function)]
    return [(name, n, sizes[name], sum(flops(entry, name) for entry in entries)) for name, n in count.most_common()]


def backward_slice(module: Any, seed: str) -> Rows:
    for entry, run in runs(module):
        needed: set[int] = set()
        for op, used, made in reversed(run.steps):
            if not needed.isdisjoint(made) or op.operation.name == seed:
                needed.update(used)
                yield entry, *described(op)


def critical_path(module: Any) -> Rows:
    for entry, run in runs(module):
        length, maker = [0] * len(run.values), dict[int, Step]()
        for step in run.steps:
            level = 1 + max((length[value] for value in step[1]), default=0)
            for value in step[2]:
                length[value], maker[value] = level, step
        last = max(range(len(length)), key=length.__getitem__)
        while last in maker:
            op, used, _ = maker[last]
            yield entry, length[last], *described(op)
            last = max(used, key=length.__getitem__, default=-1)


def memory(module: Any) -> Rows:
    for entry, run in runs(module):
        sizes = [size_of(value.type)[1] if value else 0 for value in run.values]
        start, end = [0] * len(sizes), [0] * len(sizes)
        for time, (_, used, made) in enumerate(run.steps):
            for value in made:
                start[value] = end[value] = time
            for value in used:
                end[value] = time
        for value in run.returned:
            end[value] = len(run.steps)
        growth = [0.0] * (len(run.steps) + 2)
        for size, first, last in zip(sizes, start, end, strict=True):
            if not math.isnan(size):
                growth[first] += size
                growth[last + 1] -= size
        live = list(accumulate(growth))
        peak = live.index(max(live))
        for value, size, first, last in zip(run.values, sizes, start, end, strict=True):
            if first <= peak <= last and size:
                yield entry, live[peak], size, value.type, *described(run.steps[first][0])


def patterns(module: Any) -> Rows:
    count: Counter[tuple[str, str]] = Counter()

    def visit(op: Any) -> Any:
        name = op.name
        if name not in WRAPPERS and name != "tf_executor.yield":
            producers = set()
            for value in op.operands:
                if isinstance(value, ir.OpResult) and (owner := value.owner.operation).name == "tf_executor.island":
                    producers.add(owner.regions[0].blocks[0].operations[0].operation)
                elif isinstance(value, ir.OpResult):
                    producers.add(owner)
            count.update((producer.name, name) for producer in producers)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    return [(*names, n) for names, n in count.most_common(20)]


def diff(module: Any, other: str) -> Rows:
    """The ops whose name, attributes, types and inputs, all the way back, the other side doesn't have."""
    text_of = cache(str)

    def digests(module: Any) -> dict[int, list[Any]]:
        found: dict[int, list[Any]] = defaultdict(list)
        values: dict[Any, int] = {}

        def visit(op: Any) -> Any:
            attributes = op.attributes
            key = (
                op.name,
                tuple((name, text_of(attributes[name])) for name in attributes),
                tuple(map(text_of, op.results.types)),
                tuple(values.get(value) or value.arg_number for value in op.operands),
                found_last[0] if len(op.regions) else 0,
            )
            found_last[0] = digest = hash(key)
            found[digest].append(op)
            for index, value in enumerate(op.results):
                values[value] = digest + index
            return ir.WalkResult.ADVANCE

        found_last = [0]
        module.operation.walk(visit)
        return found

    new_module = parse(other)
    old, new = digests(module), digests(new_module)
    for change, ours, theirs in (("removed", old, new), ("added", new, old)):
        for digest, ops in ours.items():
            yield from ((change, *described(op)) for op in ops[len(theirs.get(digest, ())) :])


JOBS: dict[str, Callable[..., Rows]] = {
    "stats": stats,
    "slice": backward_slice,
    "critical-path": critical_path,
    "memory": memory,
    "patterns": patterns,
    "diff": diff,
}

if __name__ == "__main__":
    gc.disable()
    job, path, *arguments = sys.argv[1:]
    csv.writer(sys.stdout).writerows(JOBS[job](module := parse(path), *arguments))
    sys.stdout.flush()
    # Freeing the module would only add to the time.
    os._exit(0)
