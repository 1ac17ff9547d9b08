from dataclasses import dataclass

from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import require_export_form


@dataclass(frozen=True)
class VerifyForExport(Pass):
    """Changes nothing, but fails unless the module could be exported as a TensorFlow graph.

    Every function must hold just an executor graph, each of whose islands wraps one op.
    """

    name = "tf-verify-for-export"
    anchor = "builtin.module"
    triggers = ("func.func",)

    def run(self, ir: Context) -> None:
        require_export_form(ir)
