from dataclasses import dataclass

from graphstore.derived.effects import effects
from graphstore.errors import Error
from graphstore.passes import Context, Pass, option
from graphstore.transforms.general._liveness import erase_unneeded
from graphstore.transforms.general._outputs import entry_functions, keep_outputs


@dataclass(frozen=True)
class Prune(Pass):
    """Keeps only the ops that terminators and effects need, so that dead chains and dead cycles go.

        %a = stablehlo.abs %x                      %a = stablehlo.abs %x
        %b = stablehlo.negate %a     outputs=0
        %c = stablehlo.sine %b          ->
        return %a, %c                              return %a

    An op without facts has effects. A call has those of its callee, and an island those of its ops. The entry
    function is `main`, or else a module's only public function. It keeps all its arguments.
    """

    name = "prune"

    outputs: tuple[str, ...] = option(
        (), "The results that the entry function keeps, by number from 0; by default all."
    )
    entry: str = option("", "The name of the entry function.")

    def __post_init__(self) -> None:
        for output in self.outputs:
            if not output.isdecimal():
                raise Error(f"prune's outputs are numbers of results, such as 0,2, but one is '{output}'")

    def run(self, ir: Context) -> None:
        if self.outputs:
            keep_outputs(ir, entry_functions(ir, self.entry), [int(output) for output in self.outputs])
        loops = [ir.query("executor/loop-edges")] if ir.has("tf_executor.NextIteration.Sink") else []
        erase_unneeded(ir, effects(ir.tables, through_calls=True), *loops)
