"""Text to tables."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from graphstore.errors import Error, Place, counted
from graphstore.ir import tables as schema
from graphstore.ir.arrays import (
    NONE,
    Ints,
    arange,
    codes,
    find,
    firsts,
    full,
    gather,
    intern,
    ints,
    lookup,
    pair,
    rank_in_run,
    run_starts,
    where,
)
from graphstore.ir.combine import compact
from graphstore.ir.tables import TEXT, Tables, rows
from graphstore.sources import Source
from graphstore.syntax import canonical
from graphstore.syntax.holes import LITERALS, Hole
from graphstore.syntax.locations import check_locations, undefined_alias
from graphstore.syntax.outline import Outline, Role
from graphstore.syntax.patterns import Pool, Resolver
from graphstore.syntax.scanner import ParseError
from graphstore.syntax.scopes import Scopes
from graphstore.syntax.statements import Holes, Statements
from graphstore.syntax.templates import LAST, OWN_BLOCK, Instances


def read(source: Source) -> Tables:
    """The one program of a source, with every name resolved. It isn't verified."""
    text = source.text()
    try:
        return compact(_Reader(source, Outline(text, source.data)).tables())
    except ParseError as error:
        raise Error(error.message, Place.at(source.file, text, error.offset)) from None


class _Reader:
    """Expands each statement's template, and fills its holes."""

    def __init__(self, source: Source, outline: Outline) -> None:
        self.source = source
        self.outline = outline
        self.statements = Statements(outline)
        self.texts = outline.templates.texts()
        self.ops, self.regions, self.blocks, self.values = map(self._instances, ("ops", "regions", "blocks", "values"))
        self.names, self.locations, self.labels = map(self.statements.holes, (Hole.NAME, Hole.LOCATION, Hole.LABEL))
        self.name_texts = self.names.texts.cast(TEXT)
        self.label_texts = self.labels.texts.cast(TEXT)

    def _instances(self, table: str) -> Instances:
        return self.outline.templates.instances(table, self.statements.template)

    def tables(self) -> Tables:
        source = self.source
        blocks = self._nest()
        tables = Tables.empty().replace(
            programs=rows("programs", name=[source.program], source=source.file, checksum=source.checksum, root=0),
            ops=self._ops(),
            regions=rows("regions", op=self.regions.ids("op", self.ops.starts), index=self.regions["index"]),
            blocks=blocks,
            values=self._values(),
            attributes=self._attributes(),
            definitions=self._definitions(),
        )
        tables = tables.replace(uses=self._uses(tables), successors=self._successors(tables))
        if not source.on_disk:
            tables.texts[source.program] = source.data
        return tables

    def _nest(self) -> pl.DataFrame:
        """Gives each statement its block and position, and returns the blocks."""
        statements, braces = self.statements, self._instances("braces")
        by_written = full(len(braces))
        by_written[braces.ids("written", braces.starts)] = arange(len(braces))
        nested = where((statements.parent != NONE) & (statements.role != Role.LOCATION_ALIAS))
        nested = nested[np.argsort(statements.opener[nested], kind="stable")]
        brace = by_written[braces.starts[statements.parent[nested]] + statements.braces[nested]]

        # A label that comes first in its region names the block that the region's op made.
        first, is_label = run_starts(brace), statements.role[nested] == Role.LABEL
        makes_block = is_label & ~first
        made = np.cumsum(makes_block, dtype=np.int32)
        index = made - np.maximum.accumulate(made * first)
        block = np.where(index > 0, len(self.blocks) + made - 1, braces.ids("block", self.blocks.starts)[brace])

        self.own_block, self.own_position = full(len(statements)), full(len(statements), 0)
        self.own_block[nested] = block
        self.own_position[nested[~is_label]] = rank_in_run(block[~is_label])
        label = full(len(self.blocks) + int(makes_block.sum()))
        label[block[is_label]] = self.labels.nth(nested[is_label], full(int(is_label.sum()), 0))
        self.statements_in_block = np.bincount(block[~is_label], minlength=len(label) + 1)
        made_in = braces.ids("region", self.regions.starts)[brace[makes_block]]
        return rows(
            "blocks",
            region=np.concatenate([self.blocks.ids("region", self.regions.starts), made_in]),
            index=np.concatenate([full(len(self.blocks), 0), index[makes_block]]),
            label=gather(self.label_texts, label),
        )

    def _block_of(self, instances: Instances) -> Ints:
        block = instances.ids("block", self.blocks.starts)
        own = where(block == OWN_BLOCK)
        block[own] = self.own_block[instances.statement[own]]
        return block

    def _places(self, instances: Instances, column: str, holes: Holes) -> Ints:
        """For each row, the place of the hole in this column, or NONE."""
        return lookup(holes.places, instances.ids(column, holes.starts))

    def _location_of(self, instances: Instances) -> pl.Series | None:
        if not len(self.locations.texts):
            return None
        return gather(self._location_texts, self._places(instances, "location", self.locations))

    @cached_property
    def _location_texts(self) -> pl.Series:
        return self.locations.texts.cast(TEXT)

    def _ops(self) -> pl.DataFrame:
        ops, statements = self.ops, self.statements
        block, position = self._block_of(ops), ops["position"]
        last = where(position == LAST)
        position[last] = self.statements_in_block[block[last]]
        written = where(statements.role == Role.OP)
        position[ops.starts[written]] = self.own_position[written]
        return rows(
            "ops",
            name=self.texts.gather(ops["name"]),
            block=block,
            position=position,
            location=self._location_of(ops),
            line=statements.line[ops.statement],
            column=statements.column[ops.statement],
        )

    def _values(self) -> pl.DataFrame:
        values = self.values
        return rows(
            "values",
            op=values.ids("op", self.ops.starts),
            block=self._block_of(values),
            index=values["index"],
            type=self.texts.gather(values["type"]),
            name=gather(self.name_texts, self._places(values, "hole", self.names)),
            member=values["member"],
            location=self._location_of(values),
        )

    def _attributes(self) -> pl.DataFrame:
        attributes = self._instances("attributes")
        value, pattern = attributes["value"], attributes["pattern"]
        open_ended = where(pattern != NONE)
        pattern, statement = pattern[open_ended], attributes.statement[open_ended]
        # Statements with equal literals fill a pattern alike, so it is filled once for them all.
        variant = intern(pattern, self.statements.literal_keys()[statement])
        value[open_ended] = len(self.texts) + variant
        pool = Pool()
        resolvers = {int(kind): _resolver(self.statements.holes(kind), pool) for kind in LITERALS}
        samples = firsts(variant)
        filled = self.outline.templates.patterns.filler(pool, resolvers)(pattern[samples], statement[samples])
        return rows(
            "attributes",
            op=attributes.ids("op", self.ops.starts),
            name=self.texts.gather(attributes["name"]),
            value=pl.concat([self.texts, pl.Series(filled).cast(TEXT)], rechunk=True).gather(value),
            property=attributes["property"],
        )

    def _definitions(self) -> pl.DataFrame:
        statements, outline = self.statements, self.outline
        aliases = where(statements.role == Role.LOCATION_ALIAS)
        names, first = statements.holes(Hole.ALIAS), full(len(aliases), 0)
        of_locations = {
            "event": statements.heads[aliases].astype(np.float64),
            "name": names.texts.gather(names.nth(aliases, first)),
            "text": self.locations.texts.gather(self.locations.nth(aliases, first)),
        }
        others = [(event - 0.5, *definition) for event, definition in outline.definitions]
        found = pl.DataFrame(of_locations)
        found = pl.concat([found, pl.DataFrame(others, found.schema, orient="row")]).sort("event", maintain_order=True)
        self._check_aliases(found["name"].filter(found["name"] != ""))
        kind = (
            pl.when(pl.col("name") == "")
            .then(pl.lit(schema.RESOURCES))
            .when(pl.col("event") > statements.last_top_level_event, pl.col("text").str.starts_with("loc"))
            .then(pl.lit(schema.TRAILING_ALIAS))
            .otherwise(pl.lit(schema.LEADING_ALIAS))
        )
        spellings = outline.aliases.spellings
        return pl.concat(
            [
                rows(
                    "definitions",
                    program=0,
                    kind=found.select(kind).to_series(),
                    **found.drop("event").to_dict(),
                ),
                rows(
                    "definitions",
                    program=0,
                    kind=schema.SPELLING,
                    name=[*spellings],
                    text=[*spellings.values()],
                ),
            ],
            rechunk=True,
        )

    def _check_aliases(self, names: pl.Series) -> None:
        text = self.outline.text
        if len(repeated := names.filter(~names.is_first_distinct())):
            places = re.finditer(re.escape(repeated[0]) + r"\s*=", text)
            raise ParseError(max(place.start() for place in places), f"the alias {repeated[0]} is defined twice")
        presumed = pl.Series(sorted(self.outline.aliases.presumed_locations), dtype=pl.String)
        late = presumed.is_in(list(self.outline.aliases.expansions))
        if len(undefined := presumed.filter(late | ~presumed.is_in(names.implode()))):
            raise undefined_alias(undefined[0], text)
        check_locations(self.locations.texts.gather(self.locations.places), names, text)

    def _error(self, statement: int, token: str, complaint: str, *, last: bool = False) -> ParseError:
        """An error at the token's first, or last, appearance in the first line of a statement."""
        text, start = self.outline.text, self.statements.offset(statement)
        line_end = text.find("\n", start) % (len(text) + 1)
        places = re.compile(re.escape(token) + r"(?![\w$.\-])").finditer(text, start, line_end)
        offsets = [place.start() for place in places] or [start]
        return ParseError(offsets[-1 if last else 0], f"{token} {complaint}")

    def _scopes(self, tables: Tables) -> tuple[Scopes, Ints]:
        names = codes(tables.values["name"])
        defined = where((names != NONE) & (ints(tables.values, "member") == 0))
        scopes = Scopes(tables, defined, names[defined])
        inner, outer = scopes.shadowing()
        if len(again := np.concatenate([scopes.repeats(), inner[~scopes.comes_later(outer, inner)]])):
            value = int(defined[again.min()])
            raise self._error(self.values.statement[value], tables.values.item(value, "name"), "is already defined")
        return scopes, defined

    def _uses(self, tables: Tables) -> pl.DataFrame:
        uses = self._instances("uses")
        op, value = uses.ids("op", self.ops.starts), uses.ids("value", self.values.starts)
        places = self._places(uses, "hole", self.names)
        named = where(places != NONE)
        scopes, defined = self._scopes(tables)
        found = lookup(defined, scopes.resolve(op[named], codes(self.name_texts)[places[named]]))

        def fail(use: int, complaint: str) -> ParseError:
            return self._error(uses.statement[use], self.name_texts[int(places[use])], complaint, last=True)

        if len(undefined := named[found == NONE]):
            raise fail(undefined[0], "is not defined, or not in a region around this op")
        member, members = uses["member"][named], ints(tables.values, "member")
        value[named] = np.minimum(found + member, len(members) - 1)
        if len(beyond := where((members[value[named]] != member) | (value[named] != found + member))):
            size = 1 + int(np.argmax(np.append(members[found[beyond[0]] + 1 :], 0) == 0))
            raise fail(named[beyond[0]], f"stands for {counted(size, 'value')}, so it has no #{member[beyond[0]]}")

        declared, actual = uses["type"], codes(tables.values["type"])[value]
        differing = where(codes(self.texts)[declared] != actual)
        for use in differing[firsts(intern(declared[differing], actual[differing]))]:
            wanted, has = self.texts[int(declared[use])], tables.values.item(int(value[use]), "type")
            if not canonical.same_type(wanted, has):
                raise fail(use, f"has type {has}, but is used as {wanted}")
        return rows("uses", op=op, index=uses["index"], value=value)

    def _successors(self, tables: Tables) -> pl.DataFrame:
        successors = self._instances("successors")
        op, places = successors.ids("op", self.ops.starts), self._places(successors, "hole", self.labels)
        region, label = ints(tables.blocks, "region"), codes(tables.blocks["label"])
        labelled = where(label != NONE)
        keys = pair(region[labelled], label[labelled])
        order = np.argsort(keys, kind="stable")
        if len(repeated := labelled[order[~run_starts(keys[order])]]):
            block = int(repeated[0])
            statement = int(np.argmax(self.own_block == block))
            raise self._error(statement, tables.blocks.item(block, "label"), "already labels a block of this region")
        wanted = pair(lookup(region, ints(tables.ops, "block")[op]), codes(self.label_texts)[places])
        block_of = lookup(labelled[order], find(keys[order], wanted))
        if len(missing := where(block_of == NONE)):
            name = self.label_texts[int(places[missing[0]])]
            raise self._error(successors.statement[missing[0]], name, "labels no block of this region")
        return rows("successors", op=op, index=successors["index"], block=block_of)


def _resolver(holes: Holes, pool: Pool) -> Resolver:
    first = pool.add(holes.texts)
    return lambda statements, index: holes.nth(statements, index) + first
