// The module into which TF1's TPU bridge has outlined islands, and the module around it.
MATCH (m:Op {name: 'builtin.module'})-[:HAS_ATTR]->(:Attr {name: 'sym_name', text: '_tpu_v1_compat_outlined'})
RETURN m.id AS op, m.parent AS outer
