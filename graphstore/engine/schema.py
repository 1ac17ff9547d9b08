"""The graph's tables. A change here that an older release would misread needs a new FORMAT and a migration."""

from collections.abc import Mapping
from typing import NamedTuple

FORMAT = 2
FORMAT_TABLE = "Graphstore"

INT, STRING, INTS, BOOL = "INT64", "STRING", "INT64[]", "BOOL"


class Property(NamedTuple):
    type: str
    meaning: str
    unknown: int = 0
    """What the graph holds for an unknown integer. Kùzu joins NULLs wrongly, so it holds none."""
    refers: str = ""
    """The label whose ids it holds."""


class Node(NamedTuple):
    meaning: str
    properties: Mapping[str, Property]


class Edge(NamedTuple):
    source: str
    target: str
    meaning: str
    properties: Mapping[str, Property] = {}


def _node(meaning: str, **properties: Property) -> Node:
    return Node(meaning, {"id": Property(INT, "unique in this table; changes when the store does"), **properties})


def _index(meaning: str) -> dict[str, Property]:
    return {"index": Property(INT, meaning)}


NODES: Mapping[str, Node] = {
    "Program": _node(
        "one MLIR file",
        name=Property(STRING, "the file's name up to its first dot, unless another was given"),
        source=Property(STRING, "the path that it was read from"),
        checksum=Property(INT, "CRC-32 of the text that was read"),
    ),
    "Op": _node(
        "an operation",
        name=Property(STRING, "such as tf.Conv2D"),
        dialect=Property(STRING, "the name up to its first dot"),
        program=Property(STRING, "the name of its program"),
        func=Property(STRING, "the innermost symbol, other than a module, that is it or holds it"),
        parent=Property(INT, "the id of the op that holds it; -1 for a program's module", -1, "Op"),
        block=Property(INT, "the id of the block that holds it; -1 for a program's module", -1, "Block"),
        position=Property(INT, "in its block, from 0"),
        pre=Property(INT, "grows by one from each op of a program to the next in its text", refers="Op"),
        last=Property(INT, "the greatest pre of it and the ops nested in it", refers="Op"),
        line=Property(INT, "in the source, from 1"),
        col=Property(INT, "where its statement starts in that line, from 1"),
        location=Property(STRING, "its loc(...), as written"),
        scope=Property(STRING, "the name in its location, such as block1/conv/Conv2D"),
        device=Property(STRING, "its device attribute, or that of the tf_device.launch around it"),
        device_type=Property(STRING, "the type in that device's name, such as TPU"),
        device_id=Property(INT, "the number after that type; -1 if there is none", -1),
    ),
    "Value": _node(
        "a result or a block argument",
        name=Property(STRING, "such as %x or %0#1; empty if the text doesn't name it"),
        type=Property(STRING, "as printed, with aliases expanded"),
        index=Property(INT, "among its op's results or its block's arguments, from 0"),
        op=Property(INT, "the id of the op that defines it; -1 for an argument", -1, "Op"),
        block=Property(INT, "the id of the block that it is an argument of; -1 for a result", -1, "Block"),
        dtype=Property(STRING, "the element type"),
        rank=Property(INT, "-1 if unknown", -1),
        shape=Property(INTS, "with -1 for a dynamic dimension"),
        bytes=Property(INT, "0 if unknown; elements under 8 bits are packed, but an i1 takes a byte"),
        location=Property(STRING, "an argument's loc(...), as written"),
    ),
    "Block": _node(
        "a list of ops",
        index=Property(INT, "in its region, from 0"),
        region=Property(INT, "the id of that region", refers="Region"),
        name=Property(STRING, "its label, such as ^bb1"),
    ),
    "Region": _node(
        "a list of blocks",
        index=Property(INT, "in its op, from 0"),
        op=Property(INT, "the id of that op", refers="Op"),
    ),
    "Attr": _node(
        "an attribute or property, shared by the ops of one program that have it",
        name=Property(STRING, "such as strides"),
        value=Property(
            STRING, "as printed, with aliases expanded; a constant over 1 KiB has a digest for its elements"
        ),
        text=Property(STRING, "a string's text, a symbol's name, or an enum's case"),
        int=Property(INT, "an integer or splat; a boolean as 0 or 1"),
        ints=Property(INTS, "an array of integers, a shape, or an integer constant of up to 1,024 elements"),
        property=Property(BOOL, "whether the generic form prints it in <{...}>"),
    ),
    "Resource": _node(
        "state that ops read and write; each program has one of kind unknown, which may be any",
        program=Property(STRING, "the name of its program"),
        kind=Property(STRING, "unknown, argument, or TensorFlow's word, such as Variable, Stack or Send"),
        name=Property(STRING, "a variable's shared name, or a channel's key"),
        fresh=Property(BOOL, "whether it is made anew each time that its op runs"),
    ),
    "Constant": _node(
        "the whole of a large constant; its id is that of its Attr",
        value=Property(STRING, "as printed"),
    ),
    "Definition": _node(
        "what a file says outside its ops",
        program=Property(STRING, "the name of its program"),
        kind=Property(STRING, "leading alias, trailing alias, resources, or spelling"),
        name=Property(STRING, "an alias's name, or the type or attribute that a spelling is for"),
        text=Property(STRING, "as written"),
    ),
}

EDGES: Mapping[str, Edge] = {
    "HAS_ROOT": Edge("Program", "Op", "its module"),
    "HAS_REGION": Edge("Op", "Region", "nesting"),
    "HAS_BLOCK": Edge("Region", "Block", "nesting"),
    "CONTAINS": Edge("Block", "Op", "nesting"),
    "DEFINES": Edge("Op", "Value", "a result"),
    "HAS_ARG": Edge("Block", "Value", "an argument"),
    "USES": Edge("Op", "Value", "an operand", _index("which operand, from 0")),
    "HAS_ATTR": Edge("Op", "Attr", "an attribute or property"),
    "BRANCHES_TO": Edge("Op", "Block", "a successor", _index("which successor, from 0")),
    "REFERS_TO": Edge("Op", "Op", "a symbol use, such as from a call to its callee"),
    "FEEDS": Edge(
        "Op",
        "Op",
        "producer to consumer of a data operand, through islands",
        _index("which operand of the consumer"),
    ),
    "CONTROLS": Edge("Op", "Op", "producer to consumer of a control token; an island of one op is that op"),
    "DEPENDS_ON": Edge("Op", "Op", "to each op of its block whose result it, or anything nested in it, uses"),
    "HANDLE_OF": Edge("Value", "Resource", "to each resource that a value of resource type may stand for"),
    "ACCESSES": Edge(
        "Op",
        "Resource",
        "a side effect of an op in a function, or of its regions or callees",
        {"writes": Property(BOOL, "false if it only reads")},
    ),
    "FOLLOWS": Edge("Op", "Op", "to each earlier op of its region that it must directly wait for, for their effects"),
}
