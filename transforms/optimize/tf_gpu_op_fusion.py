from dataclasses import dataclass

from graphstore import queries
from graphstore.passes import Context, Pass
from graphstore.rules.rewriting import RulePass
from graphstore.rules.rule import Rule

_RULES = ("optimize/fuse-batchnorm-add-relu", "optimize/fuse-batchnorm-relu")


@dataclass(frozen=True)
class GpuOpFusion(Pass):
    """Fuses a batch normalisation for inference with the relu after it, and with an addition between the two.

        %y:6 = "tf.FusedBatchNormV3"(%x, ...) <{is_training = false}>
        %sum = "tf.AddV2"(%y#0, %side)          ->  %y:6 = "tf._FusedBatchNormEx"(%x, ..., %side)
        %0 = "tf.Relu"(%sum)                                   <{activation_mode = "Relu", is_training = false}>

    The fused op stands where the relu did, so the pass fails if one of its results is needed earlier. It is two rule
    files, in `queries/optimize`. Unlike TensorFlow's pass, it doesn't also fold constants and erase dead ops, and it
    leaves an addition that broadcasts the normalised tensor to a larger one.
    """

    name = "tf-gpu-op-fusion"
    anchor = "func.func"
    triggers = ("tf.FusedBatchNormV3",)

    def run(self, ir: Context) -> None:
        for name in _RULES:
            if ir.has("tf.Relu") and ir.has(*self.triggers):
                RulePass(Rule.of(queries.named(name)), {}, through_islands=False).run(ir)
