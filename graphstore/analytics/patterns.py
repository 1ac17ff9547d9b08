"""The most frequent chains of ops in which each feeds the next."""

from string import ascii_lowercase

import numpy as np
import polars as pl

from graphstore.analytics import fetching
from graphstore.analytics.frames import whole
from graphstore.analytics.reading import Reader, literal
from graphstore.analytics.skeleton import is_terminator
from graphstore.ir.arrays import Groups, arange, firsts, intern, pair, run_starts, where


def frequent_chains(reader: Reader, length: int, top: int) -> pl.DataFrame:
    """Chains are counted by the op that they start at and their names, so that a hub costs no more than its edges."""
    (names, name), feeds = reader.op_names, reader.fetch(fetching.FEEDS)
    edges = np.sort(pair(reader.ops_at(feeds, "consumer"), reader.ops_at(feeds, "producer")))
    edges = edges[run_starts(edges) & ~np.array(list(map(is_terminator, names)), dtype=bool)[name[edges >> 32]]]
    producers = Groups(Groups.by_row(edges >> 32, len(name)).starts, edges & 0xFFFFFFFF)

    # Each row is some chains that start at one op and have the same names, which are a row of `spelled`.
    op = where(producers.counts > 0)
    chain, count, spelled = name[op], np.ones(len(op)), arange(len(names))[:, None]
    for _ in range(length - 1):
        fan_in = producers.counts[op]
        op, rest, count = producers.of(op), np.repeat(chain, fan_in), np.repeat(count, fan_in)
        chain = intern(name[op], rest)
        spelled = np.column_stack([name[op[firsts(chain)]], spelled[rest[firsts(chain)]]])
        row = intern(op, chain)
        op, chain, count = op[firsts(row)], chain[firsts(row)], np.bincount(row, count).astype(float)

    found = pl.DataFrame({"chain": chain, "op": op, "count": count, "program": reader.program_numbers(op)})
    found = found.group_by("chain").agg(
        pl.col("count").sum(), pl.col("op").min(), programs=pl.col("program").n_unique()
    )
    found = found.sort("count", "op", "chain", descending=[True, False, False]).head(top)
    chains, starts = [[names[n] for n in row] for row in spelled[found["chain"]].tolist()], found["op"].to_numpy()
    return pl.DataFrame(
        {
            "pattern": pl.Series([" -> ".join(ops) for ops in chains], dtype=pl.String),
            "count": whole(found["count"].to_numpy()),
            "programs": found["programs"].cast(pl.Int64),
            "program": reader.program_of(starts),
            "line": reader.lines(starts),
            "cypher": pl.Series(map(_cypher, chains), dtype=pl.String),
        }
    )


def _cypher(names: list[str]) -> str:
    variables = ascii_lowercase[: len(names)]
    path = "-[:FEEDS]->".join(f"({v}:Op {{name: {literal(name)}}})" for v, name in zip(variables, names, strict=True))
    return f"MATCH {path} RETURN DISTINCT a.program, a.line, {', '.join(f'{v}.id' for v in variables)}"
