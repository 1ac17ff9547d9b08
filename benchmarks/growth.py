"""Times each command on the shapes of program that hurt, at a tenth of their size and whole, and prints the growth."""

import argparse
import fnmatch
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from inputs import Inputs
from jobs import OURS
from run import measure

F32 = "tensor<4xf32>"


def _graph(nodes: Iterator[str], result: str) -> Iterator[str]:
    yield f"func.func @main(%v0: {F32}) -> {F32} {{\n  %r = tf_executor.graph {{\n"
    yield f'    %dead, %c = tf_executor.island wraps "tf.Abs"(%v0) : ({F32}) -> {F32}\n'
    yield from nodes
    yield f"    tf_executor.fetch {result} : {F32}\n  }}\n  return %r : {F32}\n}}\n"


def _node(number: int, name: str, operands: list[int]) -> str:
    uses, types = ", ".join(f"%v{operand}" for operand in operands), ", ".join([F32] * len(operands))
    return f'    %v{number}, %c{number} = tf_executor.island wraps "tf.{name}"({uses}) : ({types}) -> {F32}\n'


def chain(depth: int) -> Iterator[str]:
    return _graph((_node(n + 1, "Neg", [n]) for n in range(depth)), f"%v{depth}")


def uses(count: int) -> Iterator[str]:
    return _graph((_node(n + 1, "Neg", [0]) for n in range(count)), "%v1")


def operands(count: int) -> Iterator[str]:
    def nodes() -> Iterator[str]:
        yield from (_node(n + 1, "Neg", [0]) for n in range(count))
        yield _node(count + 1, "AddN", list(range(1, count + 1)))

    return _graph(nodes(), f"%v{count + 1}")


def functions(count: int) -> Iterator[str]:
    yield from (line.replace("@main", "private @f0") for line in chain(1))
    for n in range(1, count + 1):
        yield f"func.func {'private ' * (n < count)}@f{n}(%x: {F32}) -> {F32} {{\n"
        yield f"  %0 = call @f{n // 2}(%x) : ({F32}) -> {F32}\n  return %0 : {F32}\n}}\n"


def nesting(depth: int) -> Iterator[str]:
    yield f"func.func @main(%x0: {F32}) -> {F32} {{\n"
    for n in range(depth):
        yield f'%r{n} = "tf_device.cluster"() ({{\n%x{n + 1} = "tf.Neg"(%x{n}) : ({F32}) -> {F32}\n'
        yield from (f'%d{n}_{k} = "tf.Abs"(%x0) : ({F32}) -> {F32}\n' for k in range(20))
    for n in reversed(range(depth)):
        yield f"tf_device.return {f'%x{depth}' if n == depth - 1 else f'%r{n + 1}'} : {F32}\n}}) : () -> {F32}\n"
    yield f"return %r0 : {F32}\n}}\n"


def constants(megabytes: int) -> Iterator[str]:
    def node(n: int) -> str:
        type, digits = "tensor<1250000xf32>", f"{n:08X}" * 1_249_999 + "0000803F"
        constant = f'"tf.Const"() <{{value = dense<"0x{digits}"> : {type}}}> : () -> {type}'
        return f"    %k{n}, %d{n} = tf_executor.island wraps {constant}\n"

    return _graph(map(node, range(megabytes // 10)), "%v0")


SHAPES: dict[str, tuple[Callable[[int], Iterator[str]], int]] = {
    "a chain a million deep": (chain, 1_000_000),
    "a million uses of one value": (uses, 1_000_000),
    "100,000 operands of one op": (operands, 100_000),
    "100,000 functions": (functions, 100_000),
    "nesting 1,000 deep": (nesting, 1000),
    "500 MB of constants": (constants, 500),
}
PIPELINE = "tf-executor-island-coarsening,tf-executor-graph-pruning,cse,symbol-dce"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="*", metavar="GLOB", help="run only the shapes whose names match")
    parser.add_argument("--timeout", type=float, default=300, help="seconds after which a run is stopped")
    options = parser.parse_args()

    print("| shape | command | time | growth | memory | growth |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = Inputs(folder, folder, folder)
        for shape in fnmatch.filter(SHAPES, options.only):
            lines, size = SHAPES[shape]
            files = [inputs.written(f"{lines.__name__}-{n}", lambda: lines(n)) for n in (size // 10, size)]  # noqa: B023
            for command in ("opt", "load"):
                small, large = (
                    measure(
                        [*OURS, "opt", file, "-p", PIPELINE, "-o", folder / "output"]
                        if command == "opt"
                        else [*OURS, "load", file.with_suffix(".kuzu"), file],
                        options.timeout,
                    )
                    for file in files
                )
                time = f"{large} | {large.seconds / small.seconds:.1f}"
                memory = f"{large.megabytes:,.0f} MB | {large.megabytes / small.megabytes:.1f}"
                print(f"| {shape} | {command} | {time} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
