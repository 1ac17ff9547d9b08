"""The benchmark's inputs, made on first use: real models, renamed copies of them, and generated programs.

Large texts are only ever streamed here, since a child's peak memory is at least its parent's.
"""

import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa

_FUNCTION = re.compile(r"(func\.func (?:public |private )?@|call @)(\w+)")


class Inputs:
    def __init__(self, folder: Path, programs: Path, reference: Path) -> None:
        self.folder = folder
        self.reference = reference
        self._programs = programs

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / re.sub(r"[^\w.]+", "-", name)
        if not path.exists():
            make(path)
        return path

    def written(self, name: str, lines: Callable[[], Iterable[str]]) -> Path:
        def write(path: Path) -> None:
            with path.open("w", encoding="utf-8") as file:
                file.writelines(lines())

        return self._made(f"{name}.mlir", write)

    def model(self, name: str, copies: int = 1) -> Path:
        """A real model, or a module with its functions so many times, each time under other names."""

        def unpack(path: Path) -> None:
            with pa.input_stream(self._programs / f"{name}.mlir.zst") as packed, path.open("wb") as file:
                shutil.copyfileobj(packed, file)

        def lines() -> Iterable[str]:
            first, *body, last = self.model(name).read_text("utf-8").rstrip().splitlines(keepends=True)
            yield first
            for copy in range(copies):
                yield from (_FUNCTION.sub(rf"\1\2_{copy}", line) if "@" in line else line for line in body)
            yield last

        return self._made(f"{name}.mlir", unpack) if copies == 1 else self.written(f"{name}-{copies}", lines)

    def by_reference(self, source: Path, *flags: str) -> Path:
        name = f"{source.stem}{''.join(flags)}"[:200] + ".mlir"
        return self._made(name, lambda path: subprocess.run([self.reference, source, *flags, "-o", path], check=True))

    def store(self, source: Path) -> Path:
        load = [sys.executable, "-m", "graphstore", "load"]
        return self._made(f"{source.stem}.kuzu", lambda path: subprocess.run([*load, path, source], check=True))

    def shuffled(self, count: int) -> Path:
        """A module's worth of ops, each using two recent ones, in an order that is random within every hundred."""

        def lines() -> Iterable[str]:
            chance = random.Random(0)
            yield '%0 = "x.start"() : () -> i32\n'
            for first in range(1, count, 100):
                for op in chance.sample(range(first, first + 100), 100):
                    left, right = (max(op - chance.randint(1, 50), 0) for _ in range(2))
                    yield f'%{op} = "x.add"(%{left}, %{right}) : (i32, i32) -> i32\n'

        return self.written(f"shuffled-{count}", lines)

    def repeated(self, template: Path, ops: int) -> Path:
        """A template of benchmarks/templates, with its middle repeated until there are about so many ops.

        The middle stands between `// repeat N ops` and `// end`. In it, `<n>` counts from 1 and `<m>` from 0.
        After it, `<n>` is the count.
        """

        def lines() -> Iterable[str]:
            opening, size, middle, closing = re.split(
                r"// repeat (\d+) ops\n(.*)// end\n", template.read_text(), flags=re.S
            )
            count = ops // int(size)
            yield opening
            yield from (middle.replace("<n>", str(n + 1)).replace("<m>", str(n)) for n in range(count))
            yield closing.replace("<n>", str(count))

        return self.written(f"{template.stem}-{ops}", lines)

    def corpus(self, count: int) -> Path:
        """Small functions of twenty to two hundred ops, no two alike."""

        def write(folder: Path) -> None:
            folder.mkdir()
            chance = random.Random(0)
            for number in range(count):
                type, size = f"tensor<{chance.randint(1, 512)}x{chance.randint(1, 512)}xf32>", chance.randint(20, 200)
                names = chance.choices(["addf", "mulf", "subf"], k=size)
                ops = "".join(
                    f"  %{n + 1} = arith.{op} %{n}, %{chance.randint(0, n)} : {type}\n" for n, op in enumerate(names)
                )
                text = f"func.func @f{number}(%0: {type}) -> {type} {{\n{ops}  return %{size} : {type}\n}}\n"
                (folder / f"{number}.mlir").write_text(text)

        return self._made(f"corpus-{count}", write)
