from dataclasses import dataclass

import numpy as np

from graphstore import steps
from graphstore.ir.arrays import NONE, ints, mask_of, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.general._symbols import HIDDEN, USES, discardable_symbols


@dataclass(frozen=True)
class SymbolDce(Pass):
    """Erases the symbols that aren't public and that nothing which stays refers to.

        func.func @main() { call @used() }           func.func @main() { call @used() }
        func.func private @used()                ->  func.func private @used()
        func.func private @unused() { call @unused() }

    A symbol that an op without facts defines stays.
    """

    name = "symbol-dce"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect(HIDDEN, USES)
        symbols = discardable_symbols(ir)
        if not len(symbols):
            return
        uses, layout, count = ir.query(USES), ir.tables.layout, len(ir.tables.ops)
        # An op lives as long as the innermost discardable symbol around it; a symbol also keeps that one alive.
        owner = layout.nearest(mask_of(symbols, count))
        sources = np.concatenate([owner[ints(uses, "op")], symbols])
        targets = np.concatenate([owner[ints(uses, "symbol")], owner[layout.parent[symbols]]])
        edges = where((sources != NONE) & (targets != NONE))
        live = reachable(count, sources[edges], targets[edges], targets[(sources == NONE) & (targets != NONE)])
        steps.erase(ir, symbols[~live[symbols]])
