"""The passes for any dialect keep what a program computes."""

import random

import numpy as np
import pytest
from support import transformed

import graphstore

PIPELINES = [
    "cse",
    "inline",
    "prune",
    "schedule{strategy=asap}",
    "schedule{strategy=alap}",
    "inline,cse,prune,schedule{strategy=memory},symbol-dce",
]


@pytest.fixture(scope="module")
def training():
    """A step of training a small network, as JAX prints it, with its inputs and a way to run such text."""
    jax = pytest.importorskip("jax")
    from jax.extend.backend import get_backend, get_compile_options

    def loss(weights, x, y):
        hidden = jax.nn.relu(x @ weights[0])
        hidden = jax.lax.fori_loop(0, 3, lambda _, h: jax.numpy.tanh(h @ weights[1]), hidden)
        return -(jax.nn.log_softmax(jax.nn.relu(hidden) @ weights[2]) * y).mean()

    def step(weights, x, y):
        value, gradients = jax.value_and_grad(loss)(weights, x, y)
        return value, [weight - 0.1 * gradient for weight, gradient in zip(weights, gradients, strict=True)]

    numbers = np.random.default_rng(0)
    inputs = [numbers.normal(size=shape).astype(np.float32) for shape in [(6, 8), (8, 8), (8, 3), (5, 6), (5, 3)]]

    def run(text):
        backend = get_backend("cpu")
        executable = backend.compile_and_load(text, backend.local_devices()[:1], get_compile_options(1, 1))
        return [np.asarray(result) for result in executable.execute([jax.device_put(array) for array in inputs])]

    text = jax.jit(step).lower(inputs[:3], *inputs[3:]).as_text()
    return text, run, run(text)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_jax_computes_the_same_training_step(training, pipeline):
    text, run, expected = training
    dead = "\n    %unused = stablehlo.constant dense<7> : tensor<i32>\n    return "
    text = text.replace("\n    return ", dead, 1) if pipeline == "prune" else text
    changed = transformed(text, pipeline)
    assert changed != graphstore.parse(text).to_mlir()
    for found, wanted in zip(run(changed), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


def test_jax_computes_the_outputs_that_pruning_keeps(training):
    text, run, expected = training
    changed = transformed(text, "prune{outputs=3,0}")
    assert changed.count("dot_general") < text.count("dot_general")
    for found, wanted in zip(run(changed), [expected[3], expected[0]], strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


def random_function(name, choices):
    """Ops without effects, of random sizes, on random earlier values."""
    types, lines = {"%x": "tensor<8xi8>"}, []
    for index in range(choices.randint(5, 30)):
        operands = choices.sample(sorted(types), min(len(types), choices.randint(0, 2)))
        result, signature = f"tensor<{choices.randint(1, 99)}xi8>", ", ".join(types[value] for value in operands)
        lines.append(f"%v{index} = stablehlo.custom_call @f({', '.join(operands)}) : ({signature}) -> {result}")
        types[f"%v{index}"] = result
    body = "\n".join(lines)
    return f"func.func @{name}(%x: tensor<8xi8>) -> {result} {{\n{body}\nreturn %v{index} : {result}\n}}\n"


def peaks(store):
    """By function: the most bytes that results hold at once."""
    lives = store.query("""
        MATCH (maker:Op)-[:DEFINES]->(v:Value) OPTIONAL MATCH (user:Op)-[:USES]->(v)
        RETURN maker.func, v.id, v.bytes, maker.position, coalesce(max(user.position), maker.position)
    """).rows()
    return {
        name: max(sum(size for f, _, size, start, end in lives if f == name and start <= at <= end) for at in range(31))
        for name in {life[0] for life in lives}
    }


def test_scheduling_for_memory_never_raises_the_peak():
    choices = random.Random(0)
    store = graphstore.parse("".join(random_function(f"f{index}", choices) for index in range(60)))
    before = peaks(store)
    store.transform("schedule{strategy=memory}")
    after = peaks(store)
    assert all(after[name] <= before[name] for name in before)
    assert sum(after.values()) < 0.9 * sum(before.values())


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [("prune{outputs=loss}", "one is 'loss'"), ("schedule{strategy=fast}", "it has asap, alap, memory")],
)
def test_a_bad_option_is_named(pipeline, words):
    with pytest.raises(graphstore.Error, match=words):
        transformed("", pipeline)


@pytest.mark.parametrize("text", ["", "func.func private @f()", "func.func @f() { return }"])
def test_a_program_with_nothing_to_do_stays(text):
    passes = "cse,inline,prune,schedule,schedule{strategy=alap},tf-executor-cse,tf-order-by-dialect,tf-group-by-dialect"
    assert transformed(text, passes) == graphstore.parse(text).to_mlir()


def test_cse_merges_two_long_chains():
    def chain(name):
        return "".join(f"%{name}{i + 1} = arith.addi %{name}{i}, %x : i32\n" for i in range(5000))

    first = "%a0 = arith.constant 1 : i32\n%b0 = arith.constant 1 : i32\n"
    text = (
        f"func.func @f(%x: i32) -> (i32, i32) {{\n{first}{chain('a')}{chain('b')}return %a5000, %b5000 : i32, i32\n}}"
    )
    assert transformed(text, "cse").count("arith.addi") == 5000
