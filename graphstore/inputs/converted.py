"""Reads a source through real MLIR, and keeps its ops pointing at the lines of the original."""

import dataclasses

import polars as pl

from graphstore.errors import Error
from graphstore.inputs.tools import Refusal, Tool, installed_tools, remedy
from graphstore.ir.tables import TEXT, Tables
from graphstore.progress import stage
from graphstore.sources import Source
from graphstore.syntax.reader import read
from graphstore.syntax.scanner import UnknownSyntax

# What MLIR gives an op that has no location of its own: its place in the tool's standard input.
_POSITION = r'^loc\("(?:<stdin>|-)":(\d+):(\d+)\)$'


def read_converted(source: Source, via: str | None, unknown: UnknownSyntax | None = None) -> Tables:
    """`unknown` is why the source, if it is text, can't be read directly."""
    refusals = []
    for tool in [Tool.given(via)] if via is not None else installed_tools(bytecode=unknown is None):
        try:
            with stage(f"converting with {tool.name}"):
                generic = tool.convert(source.data)
        except Refusal as refusal:
            refusals.append(refusal)
        else:
            return _with_original_lines(read(dataclasses.replace(source, file=f"<{tool.name}>", data=generic)), source)
    raise _failure(source, via, unknown, refusals)


def _failure(source: Source, via: str | None, unknown: UnknownSyntax | None, refusals: list[Refusal]) -> Error:
    place = unknown.place if unknown else None
    telling = next((refusal for refusal in refusals if via or not refusal.lacks_dialect), None)
    if telling:
        return Error(f"can't read {source.file}: {str(telling).replace('<stdin>', source.file)}")
    what = f"the custom syntax of '{unknown.op}'" if unknown else f"{source.file}, which is MLIR bytecode"
    dialect = unknown.op.partition(".")[0] if unknown else None
    return Error(f"nothing installed can read {what}; {remedy(dialect)}", place)


def _with_original_lines(tables: Tables, source: Source) -> Tables:
    """An op that came with a location of its own has lost its line, and gets 0."""
    unlocated = b"loc(" not in source.data and not source.data.count(b"\0", 0, 64)
    made_up = pl.col("text").str.contains(_POSITION) | (unlocated & (pl.col("text") == "loc(unknown)"))
    aliases = tables.definitions.filter(made_up)
    expansions = dict(aliases.select(pl.format("loc({})", "name"), "text").iter_rows())

    def own_locations(table: pl.DataFrame) -> pl.DataFrame:
        table = table.with_columns(text=pl.col("location").cast(pl.String).replace(expansions))
        return table.with_columns(location=pl.when(~made_up).then("location").cast(TEXT))

    def position(group: int) -> pl.Expr:
        return pl.col("text").str.extract(_POSITION, group).cast(pl.Int32).fill_null(0)

    ops = own_locations(tables.ops).with_columns(line=position(1), column=position(2)).drop("text")
    values = own_locations(tables.values).drop("text")
    remaining = pl.concat(
        [ops["location"].cast(pl.String), values["location"].cast(pl.String), tables.definitions["text"]]
    )
    still_named = remaining.str.extract_all(r"#loc\d*").explode(empty_as_null=False).implode()
    definitions = tables.definitions.filter(~made_up | pl.col("name").is_in(still_named))
    return tables.replace(ops=ops, values=values, definitions=definitions)
