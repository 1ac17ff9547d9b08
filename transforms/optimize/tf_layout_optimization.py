from dataclasses import dataclass

import numpy as np

from graphstore.ir.arrays import Ints, ints, inverse
from graphstore.ir.tables import Tables
from graphstore.passes import Context, Pass, option
from graphstore.transforms.optimize._transposes import TRANSPOSE, Transposes
from graphstore.transforms.optimize.tf_layout_assignment import LayoutAssignment


@dataclass(frozen=True)
class LayoutOptimization(Pass):
    """Changes data formats as `tf-layout-assignment` does, and cancels the transposes between the changed ops.

        %0 = "tf.Conv2D"(%x, %f)        %0 = "tf.Transpose"(%x, [0, 3, 1, 2])
        %1 = "tf.Relu"(%0)          ->  %1 = "tf.Conv2D"(%0, %f) <{data_format = "NCHW"}>
        %2 = "tf.Conv2D"(%1, %g)        %2 = "tf.Relu"(%1)
                                        %3 = "tf.Conv2D"(%2, %g) <{data_format = "NCHW"}>
                                        %4 = "tf.Transpose"(%3, [0, 2, 3, 1])

    It moves them as `tf-move-transposes` does, to the beginning and then to the end, so the cautions there hold here
    too. Run `canonicalize` afterwards to erase the transposes that were bypassed.
    """

    name = "tf-layout-optimization"
    anchor = "func.func"

    force_data_format: str = option("", "NHWC or NCHW, to give to all ops.")
    skip_fold_transpose_in_ops: bool = option(False, "Keeps transposes from passing ops that have to change for it.")

    def run(self, ir: Context) -> None:
        before = ir.tables
        LayoutAssignment(self.force_data_format).run(ir)
        if ir.has(TRANSPOSE):
            transposes = Transposes(ir, _use_order(before, ir.tables))
            transposes.move_to_begin()
            transposes.move_to_end(not self.skip_fold_transpose_in_ops)
            transposes.buffer.commit()


def _use_order(before: Tables, tables: Tables) -> Ints:
    """The order in which MLIR would hold uses by now: new ops' come last, and a replaced value's are reversed."""
    user, index, value = (ints(tables.uses, column) for column in ("op", "index", "value"))
    is_new = user >= len(before.ops)
    sign = np.where(~is_new & (value >= len(before.values)), -1, 1)
    return inverse(np.lexsort([index * sign, tables.layout.pre[user] * sign, is_new]), len(user))
