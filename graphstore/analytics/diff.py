"""The ops that one set of programs adds, removes and changes, by structure rather than by text."""

from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
import polars as pl

from graphstore.analytics import roles
from graphstore.analytics.hashes import mixed, summed
from graphstore.analytics.reading import Reader
from graphstore.analytics.versions import Links, Version
from graphstore.facts import Trait, facts_of, ops_with
from graphstore.ir.arrays import NONE, Ints, Mask, arange, intern, lookup, pair, where
from graphstore.kernels.matching import Matching, digests
from graphstore.syntax import canonical
from graphstore.threads import in_background, mapped_ahead

_SHOWN_LENGTH = 60


class _Both:
    """The old version's ops, and then the new one's."""

    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new, self.second = old, new, len(old.ops)
        self.count = self.second + len(new.ops)
        self.parent = self.numbers(lambda side: side.ops.parent)
        self.shown_as = self.numbers(lambda side: side.shown_as)
        self.operands = Links(
            self.numbers(lambda side: side.operands.node),
            self.numbers(lambda side: side.operands.other),
            self.column(lambda side: side.operands.port),
        )

    def column(self, of: Callable[[Version], Ints]) -> Ints:
        return np.concatenate([of(self.old), of(self.new)])

    def mask(self, of: Callable[[Version], Mask]) -> Mask:
        return np.concatenate([of(self.old), of(self.new)])

    def numbers(self, of: Callable[[Version], Ints]) -> Ints:
        later = of(self.new)
        return np.concatenate([of(self.old), np.where(later == NONE, NONE, later + self.second)], dtype=np.int32)


def differences(old: Reader, new: Reader) -> pl.DataFrame:
    both = _Both(*mapped_ahead(Version, (old, new)))
    partner = _partners(both, by_program=not len(old.programs) == len(new.programs) == 1)
    aspects = _aspects(both, partner)
    changed = where(np.logical_or.reduce(list(aspects.values()))[: both.second])
    # An island is told of as its op, unless only one of them has a partner.
    shown = np.where((partner == NONE) == (partner[both.shown_as] == NONE), both.shown_as, arange(both.count))
    told = pl.DataFrame(
        {"old": shown[changed], "what": _explained(both, changed, partner[changed] - both.second, aspects)}
    )
    told = told.group_by("old").agg(pl.col("what").unique(maintain_order=True).str.join("; ")).sort("old")
    olds = told["old"].to_numpy()

    lone = where((partner == NONE) & (shown == arange(both.count)))
    removed, added = lone[lone < both.second], lone[lone >= both.second] - both.second
    parts = [
        _rows(old, removed, "old", change="removed"),
        _rows(new, added, "new", change="added"),
        _rows(new, partner[olds] - both.second, "new", change="changed").with_columns(
            old_line=old.lines(olds), old_id=old.numbering.ids(pl.Series(olds, dtype=pl.Int64)), what=told["what"]
        ),
    ]
    columns = ("change", "program", "func", "name", "old_line", "new_line", "what", "scope", "old_id", "new_id")
    return (
        pl.concat(parts, how="diagonal")
        .select(columns)
        .sort("program", pl.coalesce("new_line", "old_line"), maintain_order=True)
    )


def _rows(reader: Reader, ops: Ints, side: str, change: str) -> pl.DataFrame:
    rows = reader.described(ops).rename({"id": f"{side}_id", "line": f"{side}_line"})
    return rows.with_columns(change=pl.lit(change), program=reader.program_of(ops))


def _partners(both: _Both, by_program: bool) -> Ints:
    """Ops with the same inputs or the same users all the way are paired first, and then their neighbours."""
    shown, nodes = both.shown_as, arange(both.count)
    own_name, types = both.column(lambda side: side.name), both.column(lambda side: side.types)
    context, layout = both.column(lambda side: side.contexts(by_program)), both.column(lambda side: side.layout)
    own = mixed(own_name, types, layout, both.column(lambda side: side.attributes))
    name, label = mixed(context, own_name, own_name[shown]), mixed(context, own, own[shown])

    # Values flow from their definers to their users, and from a block's last op to its holder.
    uses, held = both.operands, where(both.parent != NONE)
    block_number = both.column(lambda side: side.block_number).astype(np.int64)
    is_argument = both.numbers(lambda side: side.ops.last)[uses.other] >= uses.node
    is_argument &= uses.other < uses.node
    ends = where(both.mask(lambda side: side.ops.is_terminator) & (both.parent != NONE))
    targets, sources = np.append(uses.node[~is_argument], both.parent[ends]), np.append(uses.other[~is_argument], ends)
    ports = np.append(uses.port[~is_argument] >> 24, block_number[ends])
    # An island of one op is that op here, which spares most of the edges.
    apart = shown[targets] != shown[sources]
    targets, sources, ports = shown[targets[apart]], shown[sources[apart]], ports[apart]
    start = (label + summed(uses.node[is_argument], uses.port[is_argument], both.count)) >> 24
    time = pair(both.numbers(lambda side: side.ops.last), -nodes)
    forward, backward = np.argsort(time[targets], kind="stable"), np.argsort(-time[sources], kind="stable")
    # Digests hold the interpreter's lock and numbering doesn't, so the two share the cores.
    port = _numbered(np.concatenate([uses.port, ~uses.port, block_number[held], ~block_number[held]]))
    numbered = [_numbered(name), _numbered(label)]
    inputs = mixed(label, digests(start, targets[forward], sources[forward], ports[forward])[shown])
    numbered.append(_numbered(inputs))
    users = mixed(label, digests(start, sources[backward], targets[backward], ports[backward])[shown])
    numbered += [_numbered(users), _numbered(inputs * 31 + users)]

    near, far = (
        np.concatenate([uses.node, uses.other, held, both.parent[held]]),
        np.concatenate([uses.other, uses.node, both.parent[held], held]),
    )
    matching = Matching(both.second, both.count, near, far, port.result())
    name, label, inputs, users, whole = (numbers.result() for numbers in numbered)
    for colour in (whole, inputs, users):
        matching.pair_unique(colour)
    matching.pair_neighbours(label)
    matching.grow([label, whole, inputs, users], whole)
    is_fixed = both.mask(lambda side: side.ops.is_function | side.ops.named(roles.MODULE))
    matching.pair_unique(np.where(is_fixed, name, both.count + nodes))
    matching.grow([label, name], label)
    matching.grow([name])
    return matching.partner


def _numbered(hashes: Ints) -> Future[Ints]:
    return in_background(lambda: intern(hashes))


def _aspects(both: _Both, partner: Ints) -> dict[str, Mask]:
    """For each way in which a pair of ops can differ, whether each op does from its partner."""
    is_paired = partner != NONE
    # An op goes by the lower number of its pair.
    common = np.where(is_paired, np.minimum(arange(both.count), partner), arange(both.count))
    uses = both.operands
    hashes = {
        "attributes": both.column(lambda side: side.attributes),
        "types": both.column(lambda side: side.types),
        "operands": summed(uses.node, mixed(uses.port, common[uses.other]), both.count),
        "blocks": both.column(lambda side: side.layout),
        "holder": pair(lookup(common, both.parent), both.column(lambda side: side.block_number)),
    }
    aspects = {name: is_paired & (hashed != hashed[partner]) for name, hashed in hashes.items()}
    counts = both.column(lambda side: side.skeleton.operands.counts)
    aspects["blocks"] &= counts == counts[partner]
    return aspects | {"order of effects": _is_reordered(both, partner, ~aspects["holder"])}


def _is_reordered(both: _Both, partner: Ints, stays: Mask) -> Mask:
    """Whether an op with effects now comes before one that it came after in its block."""
    ops = both.old.ops
    is_ordered = ~lookup(ops.named(*ops_with(Trait.GRAPH_REGIONS), roles.GRAPH, roles.MODULE), ops.parent, True)
    bound = where(ops.holding(ops.called(_has_effects)) & is_ordered & ((partner != NONE) & stays)[: both.second])
    bound = bound[np.argsort(ops.block[bound], kind="stable")]
    places = pair(ops.block[bound], partner[bound])
    reordered = np.zeros(both.count, dtype=bool)
    reordered[bound] = places < np.maximum.accumulate(places)
    return reordered


def _has_effects(name: str) -> bool:
    return facts_of(name).effects not in ((), ("recursive",))


def _explained(both: _Both, olds: Ints, news: Ints, aspects: dict[str, Mask]) -> pl.Series:
    words = pl.DataFrame({name: differs[olds] for name, differs in aspects.items()})
    words = words.select(pl.when(name).then(pl.lit(name)).alias(name) for name in aspects)
    rows = where(aspects["attributes"][olds])
    sides = [
        side.attributes_of(ops[rows])
        .join(pl.DataFrame({"op": ops[rows], "row": rows}).cast({"op": pl.Int32}), on="op")
        .drop("op")
        for side, ops in ((both.old, olds), (both.new, news))
    ]
    edits = sides[0].join(sides[1], on=["row", "name"], how="full", coalesce=True).sort("row", "name")
    edits = edits.filter(pl.col("value").ne_missing(pl.col("value_right")))
    spelled = pl.format("{}: {} -> {}", "name", _shortened("value"), _shortened("value_right"))
    attributes = edits.group_by("row", maintain_order=True).agg(what=spelled.str.join("; "))
    words = words.with_columns(words["attributes"].scatter(attributes["row"], attributes["what"]))

    rows = where(aspects["types"][olds])
    before, after = (_result_types(side, ops[rows]) for side, ops in ((both.old, olds), (both.new, news)))
    retyped = [f"{old} -> {new}" if old != new else "argument types" for old, new in zip(before, after, strict=True)]
    words = words.with_columns(words["types"].scatter(rows, pl.Series(retyped, dtype=pl.String)))
    return words.select(pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)).to_series()


def _shortened(column: str) -> pl.Expr:
    text = pl.col(column).fill_null("(none)")
    return pl.when(text.str.len_chars() > _SHOWN_LENGTH).then(text.str.head(_SHOWN_LENGTH) + "...").otherwise(text)


def _result_types(side: Version, ops: Ints) -> list[str]:
    values = side.skeleton.values
    results = values.results(ops)
    lists = (values.type[results[row]].tolist() for row in range(len(ops)))
    return [canonical.result_list([values.types[type] for type in types]) for types in lists]


def side_by_side(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """From two results of `stats`, with the groups whose counts differ most first."""
    amounts = [name for name in ("count", "bytes", "flops") if name in old.columns]
    sides = (
        frame.select("name", pl.col(amounts).name.prefix(prefix), **{prefix: True})
        for frame, prefix in ((old, "old_"), (new, "new_"))
    )
    joined = next(sides).join(next(sides), on="name", how="full", coalesce=True, nulls_equal=True)
    columns = []
    for name in amounts:
        before, after = (pl.when(side).then(side + name).otherwise(0).alias(side + name) for side in ("old_", "new_"))
        columns += [before, after, (after - before).alias(f"{name}_change")]
    return joined.select("name", *columns).sort(
        pl.col("count_change").abs(), "new_count", "name", descending=[True, True, False]
    )
