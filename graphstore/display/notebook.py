"""A store as a notebook shows it."""

import html

import polars as pl

from graphstore.display.scene import Ask
from graphstore.errors import counted

_NAMES = "MATCH (o:Op) RETURN o.program AS program, o.name AS name, count(*) AS ops"
_MOST_PROGRAMS = 20
_MOST_NAMES = 5
_LEFT = 'style="text-align: left"'


def store_html(ask: Ask, place: str) -> str:
    counts = ask(_NAMES).sort("ops", "name", descending=[True, False])
    is_work = ~pl.col("name").str.contains(r"^(tf_executor|builtin)\.|^func\.(func|return)$")
    programs = counts.group_by("program").agg(
        pl.sum("ops"),
        functions=pl.col("ops").filter(pl.col("name").str.ends_with(".func")).sum(),
        commonest=pl.format("{} ({})", "name", "ops").filter(is_work).head(_MOST_NAMES).str.join(", "),
    )
    rows = "".join(
        f"<tr><td {_LEFT}>{html.escape(name)}</td><td>{ops:,}</td><td>{functions:,}</td>"
        f"<td {_LEFT}>{html.escape(commonest)}</td></tr>"
        for name, ops, functions, commonest in programs.sort("program").head(_MOST_PROGRAMS).iter_rows()
    )
    more = f"<p>and {len(programs) - _MOST_PROGRAMS:,} more</p>" if len(programs) > _MOST_PROGRAMS else ""
    totals = f"{counted(len(programs), 'program')}, {counted(int(counts['ops'].sum()), 'op')}"
    heads = f"<th {_LEFT}>program</th><th>ops</th><th>functions</th><th {_LEFT}>commonest</th>"
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>graphstore.Store</b> {html.escape(place)}: {totals}</p>'
        f"<table><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table>{more}</div>"
    )
