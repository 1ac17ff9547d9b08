"""Where an op belongs: its function, its device and its name scope."""

import polars as pl

from graphstore.facts import Trait, ops_with
from graphstore.ir import tables as schema
from graphstore.ir.arrays import NONE, Ints, distinct, gather, ints, inverse, lookup
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.holes import STRING
from graphstore.syntax.locations import ALIAS


def functions(tables: Tables) -> pl.Series:
    """By op: the name of the innermost symbol, other than a module, that is it or holds it."""
    names, row = _string_attribute(tables, "sym_name")
    is_symbol = (row != NONE) & ~tables.named(*ops_with(Trait.SYMBOL_TABLE))
    return gather(names, lookup(row, tables.layout.nearest(is_symbol)))


def devices(tables: Tables) -> pl.Series:
    """By op: its `device` attribute, or else that of the `tf_device.launch` around it."""
    names, row = _string_attribute(tables, "device")
    launch = tables.layout.nearest(tables.named("tf_device.launch") & (row != NONE))
    return gather(names, row).fill_null(gather(names, lookup(row, launch)))


def _string_attribute(tables: Tables, name: str) -> tuple[pl.Series, Ints]:
    """The texts of the attribute where it is a string that isn't empty, and each op's place among them."""
    value = pl.col("value")
    found = tables.attribute(name).filter(value.cat.starts_with('"'), value.cat.ends_with('"'), value != '""')
    ids, literals = distinct(found["value"])
    return _unquoted(literals), lookup(ids, inverse(ints(found, "op"), len(tables.ops)))


def _unquoted(literals: pl.Series) -> pl.Series:
    escaped = literals.str.contains("\\", literal=True).arg_true()
    texts = literals.str.slice(1).str.strip_suffix('"')
    return texts.scatter(escaped, [canonical.unquote(literal) for literal in literals.gather(escaped)])


def scopes(tables: Tables) -> pl.Series:
    """By op: the first name in its location. TensorFlow and JAX put the op's type there too, as `"Type:"`."""
    located = tables.ops.select(text="location", program=tables.layout.program)
    if located["text"].null_count() == len(located):
        return located["text"].cast(pl.String)
    of_ops = located.drop_nulls().unique().with_columns(name=pl.col("text").cast(pl.String))
    is_alias = pl.col("kind").is_in([schema.LEADING_ALIAS, schema.TRAILING_ALIAS])
    aliases = tables.definitions.filter(is_alias, pl.col("text").str.starts_with("loc"))
    named = _first_names(
        pl.concat([aliases.select("program", "name", "text"), of_ops.select("program", "name", text="name")])
    )
    found = of_ops.join(named, on=["program", "name"]).drop("name")
    found = found.with_columns(scope=_unquoted(found["scope"]))
    return located.join(found, on=["program", "text"], how="left", maintain_order="left")["scope"]


def _first_names(locations: pl.DataFrame) -> pl.DataFrame:
    """The quoted `scope` of each location (`program`, `name`, `text`) that has one, seen through aliases."""
    token = pl.col("token")
    tokens = (
        locations.select("program", "name", token=pl.col("text").str.extract_all(rf"{STRING}\s*:?|{ALIAS}"))
        .explode("token", empty_as_null=False)
        .with_columns(token.str.strip_chars_end())
        .filter(~token.str.ends_with(":"), ~token.str.ends_with(':"'), token != '""')
        .with_row_index()
    )
    # Each location points at its first token that can give a name; each round settles one more level of aliases.
    keys, settled = ["program", "name"], []
    while len(tokens):
        first = tokens.filter(pl.struct(keys).is_first_distinct())
        done = first.filter(token.str.starts_with('"')).select(*keys, scope="token")
        tokens = tokens.join(done, on=keys, how="anti", maintain_order="left")
        before = len(tokens)
        tokens = tokens.join(done, left_on=["program", "token"], right_on=keys, how="left", maintain_order="left")
        tokens = tokens.with_columns(token=pl.coalesce("scope", "token")).drop("scope")
        pending = tokens.select("program", token="name").unique()
        tokens = pl.concat(
            [
                tokens.filter(token.str.starts_with('"')),
                tokens.join(pending, on=["program", "token"], how="semi"),
            ]
        ).sort("index")
        settled.append(done)
        if not len(done) and len(tokens) == before:
            break
    empty = pl.DataFrame(schema={"program": pl.Int32, "name": pl.String, "scope": pl.String})
    return pl.concat([empty, *settled])
