"""Each named query gives what a walk over the program's text gives."""

import re
from collections import Counter, defaultdict
from functools import cache

import pytest
from support import ROOT, SHARED, command, ir, needs_shared
from walked import walk

import graphstore
from graphstore import queries
from graphstore.sources import Source

ZOO = ROOT / "tests" / "fixtures" / "queries" / "zoo.mlir"
REAL = ["tf_v1_resnet50_debug", "tf_lstm_train", "tf_resnet50_infer", "jax_resnet18_infer_debug", "jax_gpt2_train_sharded", "jax_decode_loop"]  # fmt: skip
ANSWERS = {}


def answer(*columns):
    def register(find):
        ANSWERS[find.__name__.replace("_", "-")] = columns, find
        return find

    return register


def named(ops, pattern):
    return [op for op in ops if op and re.fullmatch(pattern, op.name)]


def users(ops, pattern):
    return named((user for op in ops for user in op.consumers), pattern)


def results(ops):
    return [value for op in ops if not op.name.startswith("tf_executor.") for value in op.results]


def references(ops):
    functions = {f.func: f for f in named(ops, "func.func")}
    return [(op, functions[name]) for op in ops for name in set(re.findall(r"@(\w+)", op.text)) if name in functions]


def called(op):
    return op.find(r"callee = @(\w+)") or op.name


def constants(ops):
    return named(ops, r"tf.Const|\w+.constant")


@answer("ops")
def programs(ops):
    return [(len(ops),)]


@answer("line", "op", "type")
def unused_values(ops):
    unused = [v for op in ops for v in op.results if not v.users and v.type != "!tf_executor.control"]
    makers = [v.origin.owner if v.origin.is_result else v.owner for v in unused]
    return [(op.line, op.name, v.type) for op, v in zip(makers, unused, strict=True)]


@answer("func", "argument", "type")
def unused_arguments(ops):
    return [(f.func, v.index, v.type) for f in named(ops, "func.func") for v in f.arguments if not v.users]


@answer("func", "ops")
def unused_functions(ops):
    used = {f for op, f in references(ops) if op.func != f.func}
    return [(f.func, f.size) for f in named(ops, "func.func") if '"private"' in f.text and f not in used]


@answer("func", "ops", "callers")
def functions(ops):
    callers = Counter(f for _, f in references(ops))
    return [(f.func, f.size, callers[f]) for f in named(ops, "func.func")]


@answer("caller", "callee", "sites")
def call_graph(ops):
    return [(*pair, count) for pair, count in Counter((op.func, f.func) for op, f in references(ops)).items()]


@answer("line")
def conv_batchnorm_relu(ops):
    return [(c.line,) for c in named(ops, "tf.Conv2D") for _ in users(users([c], "tf.FusedBatchNormV3"), "tf.Relu")]


@answer("line", "relu_line")
def conv_scale_shift_relu(ops):
    for conv in named(ops, "tf.Conv2D|stablehlo.convolution"):
        scales = users([conv, *users([conv], r".*\.(BiasAdd|AddV2|Sub|add|subtract)")], r".*\.(Mul|multiply)")
        last = set(users(users(scales, r".*\.(AddV2|add)"), ".*"))
        yield from ((conv.line, op.line) for op in last if called(op).startswith(("relu", "tf.Relu")))


@answer("line", "activation")
def bias_activation(ops):
    for op in named(ops, r".*\.(MatMul|Conv2D|dot_general|convolution)"):
        for add in users([op], r".*\.(BiasAdd|AddV2|add)") if len(op.consumers) == 1 else []:
            if len(add.consumers) == 1 and re.search("(?i)(^|[.])(relu|tanh|sigmoid)", called(add.consumers[0])):
                yield op.line, called(add.consumers[0])


@answer("first_line", "line")
def cancelling_transposes(ops):
    def permutation(op):
        holder = op.producer(1) if op.name == "tf.Transpose" else op
        text = holder and holder.find(r"(?:permutation = array<i64:|value = dense<\[)([\d, ]+)")
        return text and [int(axis) for axis in text.split(",")]

    for second in named(ops, ".*[tT]ranspose"):
        for first in named([second.producer(0)], second.name):
            p, q = permutation(first), permutation(second)
            if p and q and [p[axis] for axis in q] == sorted(p):
                yield first.line, second.line


@answer("first_line", "line", "via")
def cancelling_casts(ops):
    casts = "tf.Cast|stablehlo.convert"
    pairs = [(a, b) for a in named(ops, casts) for b in users([a], casts)]
    return [(a.line, b.line, a.results[0].dtype) for a, b in pairs if a.operands[0].dtype == b.results[0].dtype]


@answer("line", "type")
def f32_islands(ops):
    mixed = any(v.dtype == "bf16" for op in ops for v in op.operands)
    return [(v.owner.line, v.type) for v in results(ops) if mixed and v.dtype == "f32" and v.dimensions]


@answer("line", "bytes")
def largest_tensors(ops):
    return [(v.owner.line, v.bytes) for v in sorted(results(ops), key=lambda v: -v.bytes)[:20] if v.bytes]


@answer("func", "argument", "bytes")
def largest_arguments(ops):
    arguments = [v for f in named(ops, "func.func") for v in f.arguments if v.bytes]
    return [(v.owner.func, v.index, v.bytes) for v in sorted(arguments, key=lambda v: -v.bytes)[:20]]


@answer("line", "bytes")
def largest_constants(ops):
    return largest_tensors(constants(ops))


@answer("line", "copies", "spare_bytes")
def duplicate_constants(ops):
    copies = defaultdict(list)
    for op in constants(ops):
        copies[op.find(r"value = (.*?)}>")].append(op)
    return [(a.line, 1 + len(rest), len(rest) * a.results[0].bytes or None) for a, *rest in copies.values() if rest]


@answer("line", "bytes")
def large_broadcasts(ops):
    for op in named(ops, "tf.BroadcastTo|tf.Tile|stablehlo.broadcast_in_dim"):
        if op.operands[0].dimensions and 0 < 1000 * op.operands[0].bytes <= op.results[0].bytes:
            yield op.line, op.results[0].bytes


@answer("line", "source", "target")
def cross_device_edges(ops):
    edges = [(b.line, *(op.find(r'\bdevice = "(.*?)"') for op in (a, b))) for a in ops for b in a.consumers]
    return [(line, a, b) for line, a, b in edges if a and b and a != b]


@answer("line", "type", "replica_groups")
def collectives(ops):
    found = named(ops, r".*\.(all_\w+|CrossReplicaSum)")
    return [(op.line, op.results[0].type, op.find(r"replica_groups = (.*?xi64>)")) for op in found]


@answer("target", "calls")
def custom_calls(ops):
    return Counter(op.find(r'call_target_name = "(.*?)"') for op in named(ops, ".*custom_call")).items()


@answer("op", "results", "unranked")
def dynamic_shapes(ops):
    dynamic = [v for v in results(ops) if v.dynamic]
    unranked = Counter(v.owner.name for v in dynamic if "*" in v.dimensions)
    return [(name, count, unranked[name]) for name, count in Counter(v.owner.name for v in dynamic).items()]


@answer("line", "type")
def lost_shapes(ops):
    return [(v.owner.line, v.type) for v in results(ops) if v.dynamic and not any(x.dynamic for x in v.owner.operands)]


@answer("line", "uses")
def fan_out(ops):
    return [(op.line, len(op.consumers)) for op in sorted(ops, key=lambda op: -len(op.consumers))[:20]]


@answer("line", "carried", "ops")
def loops(ops):
    return [(op.line, len(op.results), op.size) for op in named(ops, ".*[wW]hile")]


@answer("line", "op")
def variable_writes(ops):
    return [(op.line, op.name) for op in named(ops, r"tf.Assign\w*VariableOp|tf.ResourceApply\w+")]


@cache
def program(path):
    text = ir(Source.read(path).text(), located=False)
    return graphstore.parse(text), walk(text)


def check(name, path):
    store, ops = program(path)
    columns, find = ANSWERS[name]
    found = store.query(name).select(columns).rows()
    assert Counter(found) == Counter(find(ops))
    return found


@pytest.mark.parametrize("name", queries.pack())
def test_a_query_finds_what_a_walk_finds(name):
    assert check(name, ZOO)


@needs_shared
@pytest.mark.parametrize("model", REAL)
def test_the_same_on_a_real_program(model):
    found = [check(name, SHARED / "programs" / f"{model}.mlir.zst") for name in queries.pack()]
    assert sum(map(bool, found)) > 5


def test_a_store_file_of_two_programs_answers_for_each_as_it_does_alone(tmp_path):
    store = graphstore.open(tmp_path / "two.kuzu", create=True)
    for name in ("a", "b"):
        store.load(ZOO, name=name)
    alone = graphstore.read(ZOO)
    for name in set(queries.pack()) - {"programs"}:
        parameters = {"top": 1000} if "$top" in queries.named(name).text else {}
        both, one = (s.query(name, parameters).drop("id", strict=False) for s in (store, alone))
        assert Counter(both.drop("program").rows()) == Counter(2 * one.drop("program").rows()), name


def test_the_command_lists_the_pack_and_prints_a_query():
    listed = command("queries", "--format", "csv").stdout.splitlines()
    assert listed[0] == "query,parameters,finds"
    assert "largest-tensors,top=20,The largest results of known size." in listed
    assert command("queries", "loops").stdout == (ROOT / "queries" / "loops.cypher").read_text()
    missing = command("queries", "lops")
    assert (missing.returncode, missing.stderr) == (1, "error: there is no named query 'lops'; did you mean loops?\n")
