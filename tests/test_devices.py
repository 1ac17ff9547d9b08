import pytest

import graphstore
from graphstore.derived.devices import Device, parse_device


@pytest.mark.parametrize(
    ("name", "device"),
    [
        ("/job:worker_1/replica:0/task:1/device:TPU:2", Device("worker_1", 0, 1, "TPU", 2)),
        ("/device:TPU/job:*/task:3", Device(task=3, type="TPU")),
        ("/gpu:1", Device(type="GPU", id=1)),
        ("/device:TPU:0/device:*", Device()),
        ("/", Device()),
        ("", Device()),
        ("TPU:0", None),
        ("/TPU:0", None),
        ("/cpu:", None),
        ("/job:a-b", None),
        ("/device:TPU:0/", None),
    ],
)
def test_parse_device(name, device):
    assert parse_device(name) == device


def test_queries_see_the_parts_of_a_device():
    store = graphstore.parse("""
        "x.a"() {device = "/job:w/device:TPU:3"} : () -> ()
        "x.b"() {device = "/gpu:*"} : () -> ()
        "x.c"() {device = "an alias"} : () -> ()""")
    found = store.query("MATCH (o:Op {dialect: 'x'}) RETURN o.device_type, o.device_id ORDER BY o.line")
    assert found.rows() == [("TPU", 3), ("GPU", -1), ("", -1)]
