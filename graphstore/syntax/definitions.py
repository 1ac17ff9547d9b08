"""The rows for what a file says outside its ops, and the checks of its aliases."""

import re

import numpy as np
import polars as pl

from graphstore.ir.arrays import where
from graphstore.ir.tables import LEADING_ALIAS, RESOURCES, SPELLING, TRAILING_ALIAS, rows
from graphstore.syntax.expansion import Expansion
from graphstore.syntax.holes import Hole
from graphstore.syntax.locations import check_locations, undefined_alias
from graphstore.syntax.outline import Outline, Role
from graphstore.syntax.scanner import ParseError


def definitions(expansion: Expansion) -> pl.DataFrame:
    statements, outline, locations = expansion.statements, expansion.outline, expansion.locations
    aliases, names = where(statements.role == Role.LOCATION_ALIAS), statements.holes(Hole.ALIAS)
    found = pl.DataFrame(
        {
            "event": statements.heads[aliases].astype(np.float64),
            "name": names.texts.gather(names.nth(aliases, 0)).cast(pl.String),
            "text": locations.texts.gather(locations.nth(aliases, 0)).cast(pl.String),
        }
    )
    others = [(event - 0.5, *definition) for event, definition in outline.definitions]
    found = pl.concat([found, pl.DataFrame(others, found.schema, orient="row")]).sort("event", maintain_order=True)
    defined = found["name"].filter(found["name"] != "")
    _check_aliases(outline, defined)
    check_locations(locations.texts.gather(locations.places).unique(maintain_order=True), defined, outline.source)

    kind = (
        pl.when(pl.col("name") == "")
        .then(pl.lit(RESOURCES))
        .when(pl.col("event") > statements.last_top_level_event, pl.col("text").str.starts_with("loc"))
        .then(pl.lit(TRAILING_ALIAS))
        .otherwise(pl.lit(LEADING_ALIAS))
    )
    spellings = outline.aliases.spellings
    written = rows("definitions", program=0, kind=found.select(kind).to_series(), **found.drop("event").to_dict())
    spelled = rows("definitions", program=0, kind=SPELLING, name=[*spellings], text=[*spellings.values()])
    return pl.concat([written, spelled], rechunk=True)


def _check_aliases(outline: Outline, names: pl.Series) -> None:
    if len(repeated := names.filter(~names.is_first_distinct())):
        places = re.finditer(re.escape(repeated[0]) + r"(?![\w$\-])\s*[=/]", outline.source.text())
        raise ParseError(max(place.start() for place in places), f"the alias {repeated[0]} is defined twice")
    presumed = pl.Series(sorted(outline.aliases.presumed_locations), dtype=pl.String)
    defined_too_late = presumed.is_in(list(outline.aliases.expansions))
    if len(undefined := presumed.filter(defined_too_late | ~presumed.is_in(names.implode()))):
        raise undefined_alias(undefined[0], outline.source)
