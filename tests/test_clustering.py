"""The clustering kernels, against their rules spelled out slowly."""

import random

import numpy as np
import pytest

from graphstore.ir.arrays import NONE
from graphstore.kernels.clustering import device_clusters, last_members, merged_order


def as_arrays(edges):
    return tuple(np.array(edges, dtype=np.int32).reshape(-1, 2).T)


def random_block(seed):
    chance = random.Random(seed)
    devices = [chance.randrange(NONE, 1 + seed % 8) for _ in range(60)]
    data = [(node, max(node - chance.choice([1, 2, 5, 30]), 0)) for node in chance.choices(range(1, 60), k=70)]
    return devices, data, [(node, chance.randrange(node)) for node in chance.sample(range(1, 60), 4)]


def clusters_by_search(devices, data, control):
    latest, cluster = {}, []
    for node, device in enumerate(devices):
        members = latest.get(device, [])
        dependent = set(members)
        for user, producer in sorted(data):
            if user < node and producer in dependent:
                dependent.add(user)
        dependent |= {other for user in dependent for other in latest.get(devices[user], [])}
        cyclic = any(user == node and producer in dependent - set(members) for user, producer in data)
        waits = members and any(user == node and earlier > members[-1] for user, earlier in control)
        if device != NONE:
            latest[device] = [node] if cyclic or waits else [*members, node]
        cluster.append(latest.get(device, [NONE])[0])
    return cluster


@pytest.mark.parametrize("seed", range(40))
def test_one_sweep_finds_the_clusters_that_searching_does(seed):
    devices, data, control = random_block(seed)
    found = device_clusters(np.array(devices), as_arrays(data), as_arrays(data), as_arrays(control))
    assert found.tolist() == clusters_by_search(devices, data, control)


def test_a_cluster_waits_behind_one_that_ends_later():
    leader = last_members(np.array([0, 1, NONE, 1, NONE, 0]))
    order, cyclic = merged_order(leader, as_arrays([(1, 0), (2, 1)]))
    assert (order.tolist(), cyclic) == ([4, 5, 3, 2], NONE)
