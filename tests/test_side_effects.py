"""Resource aliasing and side effects, as queries see them. An op is named by its `id` attribute."""

import pytest
from support import command

import graphstore

TYPES = "!R = tensor<!tf_type.resource<tensor<f32>>>\n!F = tensor<f32>\n!B = tensor<i1>\n"
CALL = 'config = "", config_proto = "", executor_type = ""'


def program(body, others="", arguments="%v: !R, %w: !R"):
    return graphstore.parse(f"{TYPES}func.func @main({arguments}, %x: !F, %p: !B) {{\n{body}\nreturn\n}}\n{others}")


def write(name, handle):
    return f'"tf.AssignVariableOp"(%{handle}, %x) {{id = "{name}"}} : (!R, !F) -> ()\n'


def read(name, handle):
    return f'%{name} = "tf.ReadVariableOp"(%{handle}) {{id = "{name}"}} : (!R) -> !F\n'


def call(name, function):
    return f'"tf.StatefulPartitionedCall"() {{id = "{name}", f = @{function}, {CALL}}} : () -> ()\n'


def function(name, body):
    return f"func.func @{name}() {{\n{body}\nreturn\n}}\n"


def variable(name, shared_name):
    return f'%{name} = "tf.VarHandleOp"() {{container = "", shared_name = "{shared_name}"}} : () -> !R\n'


def receive(name, key):
    attributes = f'id = "{name}", tensor_name = "{key}", send_device = "a", recv_device = "b"'
    return f'%{name} = "tf._Recv"() {{{attributes}, send_device_incarnation = 0 : i64}} : () -> !F\n'


def order(store):
    edges = store.query("""
        MATCH (l:Attr {name: 'id'})<-[:HAS_ATTR]-(:Op)-[:FOLLOWS]->(:Op)-[:HAS_ATTR]->(e:Attr {name: 'id'})
        RETURN e.text, l.text""")
    return {earlier + later for earlier, later in edges.rows()}


def aliased(store, name):
    """The arguments that a value of main may stand for, or else the kind of its resource."""
    found = store.query(
        """MATCH (:Value {name: $name})-[:HANDLE_OF]->(r:Resource)
        OPTIONAL MATCH (r)<-[:HANDLE_OF]-(argument:Value {op: -1})
        RETURN coalesce(argument.name, r.kind)""",
        {"name": name},
    )
    return set(found.to_series())


def test_reads_and_writes_of_one_variable():
    store = program(write("a", "v") + read("b", "v") + read("c", "v") + write("d", "w") + write("e", "v"))
    assert order(store) == {"ab", "ac", "be", "ce"}
    accesses = store.query("MATCH (o:Op)-[a:ACCESSES]->(:Resource {kind: 'argument'}) RETURN DISTINCT o.name, a.writes")
    assert set(accesses.rows()) == {("tf.AssignVariableOp", True), ("tf.ReadVariableOp", False)}


def test_an_unknown_op_is_a_barrier_except_to_channels():
    unknown = '"other.op"() {id = "c"} : () -> ()\n'
    body = write("a", "v") + receive("b", "k") + unknown + read("d", "w") + receive("e", "k") + receive("f", "other")
    assert order(program(body)) == {"ac", "cd", "be"}


def test_variables_of_one_name_are_one_resource():
    handles = variable("h", "n") + variable("i", "n") + variable("j", "m")
    store = program(handles + write("a", "h") + write("b", "j") + write("c", "i"))
    assert order(store) == {"ac"}
    assert set(store.query("MATCH (r:Resource {kind: 'Variable'}) RETURN r.name").to_series()) == {"n", "m"}


def test_arguments_marked_as_the_same_are_one_resource():
    marked = ", ".join(
        f"%{name}: !R {{tf._resource_arg_unique_id = {n}}}" for name, n in zip("uvw", "010", strict=True)
    )
    assert order(program(write("a", "u") + write("b", "v") + write("c", "w"), arguments=marked)) == {"ac"}


def test_an_op_has_the_effects_of_its_regions():
    launch = f'"tf_device.launch"() ({{\n{write("b", "v")}tf_device.return\n}}) {{id = "l", device = "d"}} : () -> ()\n'
    assert order(program(read("a", "v") + read("c", "w") + launch)) == {"al"}


def test_a_call_has_the_effects_of_its_callees_even_if_they_recurse():
    others = function("outer", call("y", "inner")) + function("inner", receive("z", "k") + call("r", "outer"))
    body = receive("a", "k") + write("b", "v") + call("c", "outer") + call("d", "idle") + write("e", "v")
    assert order(program(body, others + function("idle", ""))) == {"ac", "be", "zr"}


PICKS = """
func.func @first(%s: !R, %t: !R) -> !R { return %s : !R }
func.func @second(%s: !R, %t: !R) -> !R {
  %0 = func.call @first(%t, %s) : (!R, !R) -> !R
  return %0 : !R
}
func.func @swap(%s: !R, %t: !R) -> (!R, !R) { return %t, %s : !R, !R }
func.func @keep(%s: !R, %t: !R) -> (!R, !R) { return %s, %t : !R, !R }
func.func private @elsewhere(!R) -> !R
func.func private @more(!R, !R) -> !B
"""
LOOP = '%h, %i = "tf.While"(%v, %w) {{body = @{}, cond = @more, is_stateless = false}} : (!R, !R) -> (!R, !R)'
CHOICE = (
    '%h = "tf.If"(%p, %v, %w) {then_branch = @first, else_branch = @second, is_stateless = true} : (!B, !R, !R) -> !R'
)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('%h = "tf.Identity"(%v) : (!R) -> !R', {"%v"}),
        ("%h = func.call @second(%v, %w) : (!R, !R) -> !R", {"%w"}),
        ("%h = func.call @elsewhere(%v) : (!R) -> !R", {"unknown"}),
        ('%h = "other.op"(%v) : (!R) -> !R', {"unknown"}),
        ('%h = "tf.TPUReplicatedInput"(%v, %w) : (!R, !R) -> !R', {"%v", "%w"}),
        (CHOICE, {"%v", "%w"}),
        (LOOP.format("keep"), {"%v"}),
        (LOOP.format("swap"), {"%v", "%w"}),
    ],
)
def test_what_a_handle_stands_for(statement, expected):
    assert aliased(program(statement, PICKS), "%h") == expected


def test_many_reads_of_the_unknown_resource_stay_linear():
    count = 300
    body = "".join(variable(f"h{n}", n) + write(f"w{n}_", f"h{n}") for n in range(count))
    body += '%any = "tf.Select"(%p, %v, %w) : (!B, !R, !R) -> !R\n' + "".join(
        read(f"r{n}", "any") for n in range(count)
    )
    assert order(program(body)) == {f"w{n}_r0" for n in range(count)} | {f"r{n}r{n + 1}" for n in range(count - 1)}


def test_programs_share_no_resources(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mlir").write_text(TYPES + function("main", receive("a", "k") + receive("b", "k")))
    store = graphstore.read(tmp_path)
    shared = store.query("MATCH (o:Op)-[:ACCESSES]->(r:Resource) RETURN o.program, r.program AS owner, count(*)")
    assert sorted(shared.rows()) == [("a", "a", 2), ("b", "b", 2)]


def test_effects_in_a_loop_condition_count_only_on_handles():
    condition = f'{{\n{receive("y", "k")}{read("z", "v")}"tf.Yield"(%p) : (!B) -> ()\n}}'
    body = '{\n"tf.Yield"() : () -> ()\n}'
    loop = f'"tf.WhileRegion"() ({condition}, {body}) {{id = "l", is_stateless = false}} : () -> ()\n'
    assert order(program(receive("a", "k") + write("b", "v") + loop)) == {"bl"}


def test_a_store_on_disk_holds_the_analysis(tmp_path):
    source = tmp_path / "main.mlir"
    source.write_text(program(write("a", "v") + read("b", "v")).to_mlir())
    assert command("load", tmp_path / "store.kuzu", source).returncode == 0
    assert order(graphstore.open(tmp_path / "store.kuzu")) == {"ab"}


def test_a_handle_is_traced_through_deep_calls_but_not_through_endless_ones():
    def passing(name, callee):
        return f"func.func @{name}(%s: !R) -> !R {{\n%0 = func.call @{callee}(%s) : (!R) -> !R\nreturn %0 : !R\n}}\n"

    others = "".join(passing(f"f{n}", f"f{n + 1}") for n in range(2000)) + passing("endless", "endless")
    others += "func.func @f2000(%s: !R) -> !R { return %s : !R }"
    store = program("%h = func.call @f0(%w) : (!R) -> !R\n%i = func.call @endless(%v) : (!R) -> !R", others)
    assert (aliased(store, "%h"), aliased(store, "%i")) == ({"%w"}, {"unknown"})
