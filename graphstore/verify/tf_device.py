"""The rules of launches, clusters, replicas and transfers between hosts."""

import re

from graphstore.errors import counted
from graphstore.syntax import canonical
from graphstore.syntax.form import Form
from graphstore.verify.func import referred_to, target_signature
from graphstore.verify.rule import Rule, has_shape, require, require_counts, require_property, require_types, yielded
from graphstore.verify.tf_types import compatible

_RETURN = "tf_device.return"
_SEGMENTS = re.compile(r"array<i32: (\d+), (\d+)>")


def _holder(op: Form) -> None:
    require_counts(op, operands=0, regions=1)
    yielded(op.regions[0], _RETURN)


def _parallel_execute(op: Form) -> None:
    require_counts(op, operands=0, regions=max(len(op.regions), 1))
    returned = [type for region in op.regions for type in yielded(region, _RETURN)]
    require_types("result", op.result_types, "what its regions return", returned)


def _replicate(op: Form) -> None:
    require_counts(op, regions=1)
    returned, arguments = yielded(op.regions[0], _RETURN), [argument.type for argument in op.regions[0].arguments]
    n = canonical.integer(require_property(op, "n", "an i32"))
    require(n >= 2, f"needs at least 2 replicas, but n is {n}")
    for alias, devices in canonical.entries(require_property(op, "devices", "a dictionary", optional=True)).items():
        listed = has_shape(devices, "an array of strings") and len(canonical.elements(devices)) == n
        require(listed, f"needs {n} strings as the devices of {alias}")

    segments = _SEGMENTS.fullmatch(op.properties.get("operandSegmentSizes", ""))
    replicated, packed = map(int, segments.groups()) if segments else (-1, 0)
    require(replicated + packed == len(op.operands), "needs operandSegmentSizes to count its two kinds of inputs")
    require(replicated % n == 0, f"can't share {counted(replicated, 'replicated input')} among {n} replicas")
    shared = replicated // n
    require(
        len(arguments) == shared + packed,
        f"has {counted(len(arguments), 'block argument')}, but its inputs call for {shared + packed}",
    )
    taken = [type for type in arguments[:shared] for _ in range(n)] + arguments[shared:]
    require_types("operand", op.operand_types, "its block", taken, compatible)
    require_counts(op, results=n * len(returned), regions=1)
    given = [type for type in returned for _ in range(n)]
    require_types("result", op.result_types, "what it returns", given, compatible)


def _cluster_function(op: Form, function: Form | None) -> None:
    target_signature(function)


def _properties(name: str, *, optional: bool = False, **shapes: str) -> Rule:
    def check(op: Form) -> None:
        for property, shape in shapes.items():
            require_property(op, property, shape, optional=optional)

    return Rule((f"tf_device.{name}",), check, reads_values=True, any_name=True)


RULES = [
    Rule(("tf_device.launch", "tf_device.cluster"), _holder),
    Rule(("tf_device.parallel_execute",), _parallel_execute),
    Rule(("tf_device.replicate",), _replicate, reads_values=True),
    Rule((_RETURN,), lambda op: require_counts(op, results=0)),
    Rule(("tf_device.launch_func", "tf_device.cluster_func", "tf_device.remote_run"), require_counts),
    Rule(("tf_device.send",), lambda op: require_counts(op, operands=1, results=0)),
    Rule(("tf_device.receive",), lambda op: require_counts(op, operands=0, results=1)),
    _properties("launch", device="a string"),
    _properties("cluster", policy="a string", optional=True),
    _properties("launch_func", device="a string", func="a symbol"),
    _properties("cluster_func", func="a symbol"),
    _properties("remote_run", host="a string", callee="a symbol"),
    _properties("send", key="a string", dst_host="a string"),
    _properties("receive", key="a string", src_host="a string"),
    Rule(("tf_device.cluster_func",), _cluster_function, referred_to),
]
