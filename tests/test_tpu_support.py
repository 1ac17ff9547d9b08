"""What the TPU passes share: device assignment, protocol buffers, and modules printed into strings."""

import re
import subprocess
import sys

import polars as pl
import pytest
from support import tables_of

import graphstore
from graphstore.ir.arrays import where
from graphstore.syntax.canonical import PLAIN_STRING, quote, string_bytes
from graphstore.transforms.tpu import _protos, _topology
from graphstore.transforms.tpu._serialized import serialized_modules

TASKS = [f"/job:w/replica:0/task:{task}/device:" for task in (0, 1)]
DEVICES = [task + device for task in TASKS[::-1] for device in ("TPU:1", "TPU:0", "TPU_SYSTEM:0", "CPU:0")]
POINTS = [0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0, 1]


def topology(**changes):
    fields = {"mesh_shape": [1, 2, 1, 2], "num_tasks": 2, "num_tpu_devices_per_task": 2, "device_coordinates": POINTS}
    return quote(_protos.message("TopologyProto", **fields | changes).SerializeToString())


def cluster(cores=1, mesh='""', assignment=(), replicas=1, devices=DEVICES):
    text = f'"tf_device.cluster"() ({{ tf_device.return }}) {{num_cores_per_replica = {cores}, topology = {mesh}, device_assignment = {list(assignment)}}} : () -> ()'
    if replicas > 1:
        text = f"tf_device.replicate {{n = {replicas} : i32}} {{ {text} }}"
    listed = ", ".join(map(quote, devices))
    tables = tables_of(f"module attributes {{tf.devices = [{listed}]}} {{ func.func @f() {{\n{text}\nreturn }} }}")
    return tables, where(tables.named("tf_device.cluster"))


def placement(**settings):
    tables, ops = cluster(**settings)
    return _topology.placements(tables, _topology.cluster_settings(tables, ops))[0][0]


def test_without_a_topology_replicas_take_the_tpus_in_order():
    placed = placement(replicas=4)
    assert placed.compiler == TASKS[0] + "CPU:0"
    assert placed.replicas == [[(f"{task}TPU:{tpu}", task + "CPU:0", None)] for task in TASKS for tpu in (0, 1)]


def test_an_assignment_picks_cores_from_the_topology():
    placed = placement(cores=2, mesh=topology(), assignment=[0, 1, 0, 1, 0, 0, 0, 0])
    assert placed.replicas == [
        [(TASKS[1] + "TPU:1", TASKS[1] + "CPU:0", 3), (TASKS[0] + "TPU:0", TASKS[0] + "CPU:0", 0)]
    ]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"replicas": 3}, "3 replicas and no topology, for 4 TPUs"),
        ({"cores": 2}, "needs a topology"),
        ({"assignment": [0]}, "an empty topology"),
        ({"mesh": '"junk"'}, "no TopologyProto"),
        ({"mesh": topology(mesh_shape=[2, 2])}, "4 positive sizes"),
        ({"mesh": topology(num_tasks=1)}, "a topology of 1 task"),
        ({"mesh": topology(device_coordinates=[0] * 16)}, "one core twice in its topology"),
        ({"mesh": topology(), "assignment": [0, 0, 0]}, "3 coordinates in its device_assignment"),
        ({"mesh": topology(), "assignment": [0, 2, 0, 0]}, "outside the mesh"),
        ({"mesh": topology(mesh_shape=[2, 2, 1, 2]), "assignment": [1, 0, 0, 0]}, "topology has no TPU"),
        ({"devices": DEVICES[:2]}, "needs a TPU_SYSTEM:0"),
        ({"devices": DEVICES[1:]}, "as many TPUs on each task"),
        ({"devices": DEVICES[:-1]}, "needs the host"),
        ({"devices": [*DEVICES, "/job:x/replica:0/task:0/device:TPU_SYSTEM:0"]}, "of one job"),
        ({"devices": ["/device:TPU:0"]}, "full device names"),
        ({"devices": ["tpu"]}, "no device name"),
    ],
)
def test_what_cannot_be_placed_is_an_error(settings, complaint):
    with pytest.raises(graphstore.Error, match=complaint):
        placement(**settings)


@pytest.mark.parametrize(
    ("settings", "hosts"),
    [
        ({"cores": 2, "replicas": 2}, ["TPU_REPLICATED_HOST_0", "TPU_REPLICATED_HOST_1"]),
        ({"cores": 2, "mesh": topology(), "assignment": POINTS[4:12]}, [task + "CPU:0" for task in TASKS]),
        ({"devices": ["/job:a/device:CPU:0", "/job:chief/device:CPU:0"]}, ["/job:chief/device:CPU:0"]),
    ],
)
def test_hosts(settings, hosts):
    assert _topology.core_hosts(*cluster(**settings))["host"].to_list() == hosts


def test_a_message_reads_and_prints():
    sharding = _protos.parsed("OpSharding", b"\x08\x01\x1a\x01\x01\x22\x01\x00")
    assert _protos.as_text(sharding) == "type: MAXIMAL\ntile_assignment_dimensions: 1\ntile_assignment_devices: 0\n"
    assert _protos.parsed("OpSharding", b"\x08") is None


def test_fingerprints_are_tensorflows():
    assert _protos.fingerprint(b"Hello") == 15404698994557526151


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "farmhash", None)
    with pytest.raises(graphstore.Error, match=r"graphstore-ir\[tpu\]"):
        _protos.fingerprint(b"")


def test_help_needs_no_extra():
    hidden = "import sys; sys.modules.update(google=None, farmhash=None)"
    code = (
        f"{hidden}; from graphstore.pipelines.catalogue import pass_named; print(pass_named('tf-tpu-rewrite').help())"
    )
    assert "tf.TPUExecute" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_any_bytes_survive_in_a_string_attribute():
    data = bytes(range(256)) + b'\\0A\\"'
    assert re.fullmatch(PLAIN_STRING, quote(data))
    assert string_bytes(quote(data)) == data


FUNCTIONS = """
!t = tensor<i32>
func.func private @f(%x: !t loc("x")) -> !t {
  %one = "tf.Const"() {value = dense<1> : !t} : () -> !t loc("one")
  %r = "x.region"() ({
  ^start(%y: !t):
    %two = "tf.Const"() {value = dense<2> : !t} : () -> !t
    %a, %b = "x.pair"(%y, %two) : (!t, !t) -> (!t, !t)
    "x.yield"(%b) : (!t) -> ()
  }) : () -> !t
  %values, %indices = "tf.TopKV2"(%r, %one) : (!t, !t) -> (!t, !t)
  %late = call @g(%indices) : (!t) -> !t
  return %late : !t
}
func.func @g(%x: !t) -> !t {
  return %x : !t
}
"""


def test_modules_print_with_mlirs_names_and_in_generic_form_if_a_callee_is_missing():
    tables = tables_of(FUNCTIONS)
    f, g = where(tables.named("func.func"))
    functions = pl.DataFrame({"op": [f, g, f], "module": [0, 0, 1], "sym_visibility": [None, '"private"', None]})
    whole, broken = serialized_modules(tables, functions, pl.DataFrame({"sym_name": ['"m"', None]}))
    assert whole.decode() == (
        """module @m {
  func.func @f(%arg0: tensor<i32>) -> tensor<i32> {
    %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %0 = "x.region"() ({
    ^bb0(%arg1: tensor<i32>):
      %cst_0 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
      %2:2 = "x.pair"(%arg1, %cst_0) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
      "x.yield"(%2#1) : (tensor<i32>) -> ()
    }) : () -> tensor<i32>
    %values, %indices = "tf.TopKV2"(%0, %cst) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %1 = call @g(%indices) : (tensor<i32>) -> tensor<i32>
    return %1 : tensor<i32>
  }
  func.func private @g(%arg0: tensor<i32>) -> tensor<i32> {
    return %arg0 : tensor<i32>
  }
}
"""
    )
    assert broken.startswith(b'"builtin.module"() ({\n  "func.func"')
    assert b'%3 = "func.call"(%2#1) <{callee = @g}>' in broken
