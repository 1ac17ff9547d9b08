"""What the tests share: the fixture format, comparing IR, and the reference where there is one.

A fixture file holds cases. Each starts with `// ===== title`, may have a line `// pipeline: ...`, and has its
input, followed by one of:

    // ----- expect          and the expected text
    // ----- unchanged
    // ----- error: words    which the message must hold; `// <- here` marks the line that it must point at

A pass case with a line `// ours alone` is not compared with the reference.
"""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

import graphstore
from graphstore.inputs.loading import load_sources
from graphstore.ir.tables import TEXT
from graphstore.sources import Source
from graphstore.syntax.printer import print_program

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "classifier.mlir"
SHARED = ROOT.parent / "shared"
REFERENCE = SHARED / "reference" / "tf-opt"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared programs and reference are absent")


@dataclass(frozen=True)
class Case:
    file: str
    title: str
    pipeline: str
    input: str
    expected: str | None
    error: str | None

    def check_error(self, raised):
        assert self.error in raised.message
        marked = [number for number, line in enumerate(self.input.splitlines(), 1) if "// <- here" in line]
        assert marked in ([], [raised.place.line])


def cases(folder):
    found = []
    for path in sorted((ROOT / "tests" / "fixtures" / folder).glob("*.mlir")):
        for text in path.read_text("utf-8").split("// ===== ")[1:]:
            title, _, rest = text.partition("\n")
            source, verdict, expected = re.split(r"^// ----- (.*)\n?", rest, maxsplit=1, flags=re.MULTILINE)
            pipeline = re.search(r"^// pipeline: (.*)", source, re.MULTILINE)
            error = verdict.removeprefix("error: ") if verdict.startswith("error: ") else None
            expected = None if verdict == "unchanged" or error else expected.strip() + "\n"
            case = Case(path.stem, title, pipeline[1] if pipeline else path.stem, source, expected, error)
            found.append(pytest.param(case, id=f"{path.stem}: {title}"))
    return found


def tables_of(text):
    return load_sources([Source.of_text("main", text)])


def text_of(tables, generic=False):
    return b"".join(print_program(tables, generic=generic)).decode()


def without_random_names(text):
    return re.sub(r"(?<=VariablesFormatState_)\d+", "0", text)


def ir(text, located=True):
    """The program in generic form, with values and blocks numbered, so that equal IR gives equal text."""
    tables = tables_of(without_random_names(text))
    if not located:
        ops, values = (table.with_columns(location=pl.lit(None, TEXT)) for table in (tables.ops, tables.values))
        definitions = tables.definitions.filter(~pl.col("name").str.starts_with("#loc"))
        tables = tables.replace(ops=ops, values=values, definitions=definitions)
    values = tables.values.with_columns(name=pl.lit(None, TEXT), member=pl.lit(0, pl.Int32))
    nameless = tables.replace(values=values, blocks=tables.blocks.with_columns(label=pl.lit(None, TEXT)))
    numbers = {}
    return re.sub(
        r"(%|\^bb)\d+", lambda name: f"{name[1]}{numbers.setdefault(name[0], len(numbers))}", text_of(nameless, True)
    )


def transformed(text, pipeline):
    store = graphstore.parse(text)
    store.transform(pipeline)
    return store.to_mlir()


def by_reference(text, pipeline=""):
    """What the reference makes of the text, in generic form, or None if it fails."""
    command = [REFERENCE, "-", "--generic", "--allow-unregistered-dialect", *(["-p", pipeline] if pipeline else [])]
    run = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)
    return None if run.returncode else without_random_names(run.stdout)


def command(*arguments, **options):
    """Runs the command in a process of its own."""
    line = [sys.executable, "-m", "graphstore", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False, **options)


def replay(session, folder):
    """Runs the commands of a console block in the docs, and checks that they print what it shows."""
    for step in session.split("$ graphstore ")[1:]:
        line, _, shown = step.partition("\n")
        result = command(*shlex.split(line), cwd=folder)
        assert (result.returncode, result.stdout) == (0, shown), result.stderr


def chain(length, op="x.step"):
    """A function in which each of so many ops uses the one before."""
    steps = "".join(f'  %{n + 1} = "{op}"(%{n}) : (tensor<f32>) -> tensor<f32>\n' for n in range(length))
    start = '  %0 = "x.start"() : () -> tensor<f32>\n'
    return f"func.func @chain() -> tensor<f32> {{\n{start}{steps}  return %{length} : tensor<f32>\n}}\n"
