from dataclasses import dataclass

from graphstore.errors import Error
from graphstore.passes import Context, Pass, option
from graphstore.transforms.optimize._transposes import TRANSPOSE, Transposes


@dataclass(frozen=True)
class MoveTransposes(Pass):
    """Moves transposes across additions, relus and tanhs, and bypasses those that then cancel.

        %0 = "tf.Transpose"(%x, [0, 3, 1, 2])        %0 = "tf.Relu"(%x)
        %1 = "tf.Relu"(%0)                       ->  %1 = "tf.Transpose"(%0, [0, 3, 1, 2])     with direction=end
        %2 = "tf.Transpose"(%1, [0, 2, 3, 1])        %2 = "tf.Transpose"(%1, [0, 2, 3, 1])
        return %2                                    return %0

    On their way to the end, they also pass pads, max pools and batch normalisations for inference, and vanish into
    means. A bypassed transpose stays, for `canonicalize` to erase. Unlike TensorFlow, it doesn't fold a constant's.

    As in TensorFlow, a mean's result is taken to be the same in both layouts, which is wrong with `keep_dims` or if
    the dimensions left change their order, and a max pool's explicit paddings aren't permuted. Give
    `fold-transpose-in-ops=false` for such programs.
    """

    name = "tf-move-transposes"
    anchor = "func.func"
    triggers = (TRANSPOSE,)

    direction: str = option("begin", "Towards which end of their block they move: begin or end.")
    fold_transpose_in_ops: bool = option(True, "Whether they pass ops that have to change for it.")

    def __post_init__(self) -> None:
        if self.direction not in ("begin", "end"):
            raise Error(f"the option 'direction' of {self.name} takes begin or end, not '{self.direction}'")

    def run(self, ir: Context) -> None:
        transposes = Transposes(ir)
        if self.direction == "begin":
            transposes.move_to_begin()
        else:
            transposes.move_to_end(self.fold_transpose_in_ops)
        transposes.buffer.commit()
