"""Prints a training step of a small transformer as StableHLO, with name scopes. It needs JAX."""

import jax
import jax.numpy as jnp

LAYERS, BATCH, LENGTH, WIDTH = 4, 8, 256, 256


@jax.named_scope("attention")
def attention(x, weights):
    query, key, value = jnp.split(x @ weights["in"], 3, axis=-1)
    return jax.nn.softmax(query @ key.mT / WIDTH**0.5) @ value @ weights["out"]


@jax.named_scope("mlp")
def mlp(x, weights):
    return jax.nn.gelu(x @ weights["up"]) @ weights["down"]


def loss(layers, x, target):
    for number, weights in enumerate(layers):
        with jax.named_scope(f"layer{number}"):
            x += attention(jax.nn.standardize(x), weights)
            x += mlp(jax.nn.standardize(x), weights)
    return jnp.mean((x - target) ** 2)


def train(layers, x, target):
    gradients = jax.grad(loss)(layers, x, target)
    with jax.named_scope("update"):
        return jax.tree.map(lambda weights, gradient: weights - 0.01 * gradient, layers, gradients)


shapes = {"in": (WIDTH, 3 * WIDTH), "out": (WIDTH, WIDTH), "up": (WIDTH, 4 * WIDTH), "down": (4 * WIDTH, WIDTH)}
layer = {name: jax.ShapeDtypeStruct(shape, jnp.float32) for name, shape in shapes.items()}
batch = jax.ShapeDtypeStruct((BATCH, LENGTH, WIDTH), jnp.float32)
print(jax.jit(train).lower([layer] * LAYERS, batch, batch).as_text(debug_info=True))
