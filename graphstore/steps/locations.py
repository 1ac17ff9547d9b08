"""The step that changes where ops and arguments say that they come from."""

import polars as pl

from graphstore.ir.arrays import ints
from graphstore.steps.editor import Editor, with_cells


def set_locations(editor: Editor, locations: pl.DataFrame) -> None:
    """Gives each `op`, or each block argument `value`, the `location`, such as `loc("name")`."""
    column, table = ("op", "ops") if "op" in locations.columns else ("value", "values")
    if len(locations):
        located = with_cells(editor.tables.frame(table), ints(locations, column), location=locations["location"])
        editor.update("locations set", len(locations), **{table: located})
