from support import tables_of

from graphstore.derived.effects import Effect, effects, trivially_dead

TABLES = tables_of("""
func.func @main(%x: tensor<f32>) {
  %v = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource>
  %a = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  %b = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  "x.unknown"() : () -> ()
  call @quiet() : () -> ()
  "tf.PartitionedCall"() <{config = "", config_proto = "", executor_type = "", f = @loud}> : () -> ()
  return
}
func.func @quiet() {
  call @quiet() : () -> ()
  return
}
func.func @loud() {
  call @elsewhere() : () -> ()
  return
}
func.func private @elsewhere()
""")
MAIN = slice(2, 9)


def test_effects_are_those_of_the_facts():
    assert effects(TABLES)[MAIN].tolist() == [Effect.ALLOCATE, Effect.READ, 0, Effect.WRITE, Effect.WRITE, 0, 0]


def test_through_calls_a_call_has_its_callees_effects():
    assert effects(TABLES, through_calls=True)[MAIN].tolist()[3:] == [Effect.WRITE, 0, Effect.WRITE, 0]


def test_unused_ops_that_write_nothing_are_dead():
    assert trivially_dead(TABLES)[MAIN].tolist() == [False, True, True, False, False, True, False]
