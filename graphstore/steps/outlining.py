"""Steps that make functions out of regions and ops."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from graphstore.derived.symbols import symbols
from graphstore.ir.arrays import Ints
from graphstore.ir.tables import Tables
from graphstore.steps.attributes import rename, set_attributes, strip_attributes
from graphstore.steps.captures import isolate
from graphstore.steps.copying import PLACE_COLUMNS, insert
from graphstore.steps.editor import Editor
from graphstore.steps.operands import append_operands
from graphstore.steps.regions import move_regions, wrap
from graphstore.steps.signatures import function_types
from graphstore.syntax import canonical


def outline(editor: Editor, regions: pl.DataFrame) -> pl.DataFrame:
    """Takes the `region` (by default the first) from each `op`, and makes it a public function at a place.

    The region is one block, which must capture nothing: see `isolate`. The function returns what it yielded.
    It is called `name`, or if its module has that symbol, `name_0`, `name_1` and so on, in the order of the rows.

    Returns, for each row, the function (`op`) and the `symbol` that refers to it, such as `@name`.
    """
    if "region" not in regions.columns:
        regions = regions.with_columns(region=0)
    places = regions.select(*(name for name in PLACE_COLUMNS if name in regions.columns), origin="op")
    functions = insert(editor, '"func.func"() : () -> ()', places)["op"]
    move_regions(editor, regions.select("op", "region", to=functions))
    returns = editor.terminators(functions)
    strip_attributes(editor, returns)
    rename(editor, pl.DataFrame({"op": returns}).with_columns(name=pl.lit("func.return")))

    names = unique_symbols(editor.tables, editor.tables.layout.parent[functions.to_numpy()], regions["name"].to_list())
    attributes = {"sym_name": names, "function_type": function_types(editor.tables, functions.to_numpy())}
    named = pl.DataFrame(attributes, dict.fromkeys(attributes, pl.String)).with_columns(op=functions)
    set_attributes(editor, named.unpivot(index="op", variable_name="name"))
    return pl.DataFrame({"op": functions, "symbol": pl.Series(map(canonical.reference, names), dtype=pl.String)})


def outline_ops(editor: Editor, members: pl.DataFrame, functions: pl.DataFrame) -> pl.DataFrame:
    """Moves each `op` into the function of its `group`, and calls that where the group's first op stood.

    A group is a row number of `functions`, which has a `name` and a place, as for `outline`. A function takes what
    its ops use from outside, and returns their results that are used outside. No op may hold another.

    Returns, for each group, the function (`op`), its `symbol` and the `call`.
    """
    leaders = members.unique("group", keep="first").sort("group")
    calls = insert(editor, '"func.call"() ({ "func.return"() : () -> () }) : () -> ()', leaders.select(anchor="op"))
    wrap(editor, members.select("op", holder=calls["op"].gather(members["group"])))
    append_operands(editor, isolate(editor, calls["op"]))
    made = outline(editor, functions.with_columns(op=calls["op"])).with_columns(call=calls["op"])
    set_attributes(editor, made.select(op="call", name=pl.lit("callee"), value="symbol"))
    return made


def unique_symbols(tables: Tables, modules: Ints, names: Sequence[str]) -> list[str]:
    """The names as `sym_name` attributes, each with a suffix if its module has it or an earlier one took it."""
    taken = set(symbols(tables).select("table", "name").rows())
    suffixes: Counter[int] = Counter()
    unique = []
    for module, name in zip(modules.tolist(), names, strict=True):
        symbol = canonical.quote(name)
        while (module, symbol) in taken:
            symbol = canonical.quote(f"{name}_{suffixes[module]}")
            suffixes[module] += 1
        taken.add((module, symbol))
        unique.append(symbol)
    return unique
