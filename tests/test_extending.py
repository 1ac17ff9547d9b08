"""Users' own passes and op facts, from files and from installed packages."""

import os
import re

from support import EXAMPLE, ROOT, command

import graphstore

DOCUMENTED = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "writing-passes.md").read_text("utf-8"), re.DOTALL)[1]
FACTS = "op\ttraits\teffects\nmy.double\tpure\tnone\n"
UNUSED = 'func.func @f(%x: i32) {\n  %0 = "my.double"(%x) : (i32) -> i32\n  return\n}'


def test_the_documented_pass_runs_from_its_file(tmp_path):
    (tmp_path / "placing.py").write_text(DOCUMENTED)
    store = graphstore.read(EXAMPLE)
    store.transform(f"{tmp_path / 'placing.py'}{{device=/GPU:1}}")
    assert store.stats("device").rows() == [(None, 17), ("/GPU:1", 6)]


NARROWING = """
from graphstore.passes import Cypher, Pass

class Count(Pass):
    name = "count"

    def run(self, ir):
        count = Cypher("MATCH (o:Op) RETURN count(*)")
        ir.narrow("tf.Conv2D")
        print(ir.query(count).item())
        ir.widen()
        print(ir.query(count).item())
"""


def test_a_pass_can_narrow_what_its_queries_see(tmp_path, capsys):
    (tmp_path / "count.py").write_text(NARROWING)
    graphstore.read(EXAMPLE).transform(tmp_path / "count.py")
    assert capsys.readouterr().out.split() == ["1", "23"]


def test_facts_let_general_passes_touch_a_users_ops(tmp_path):
    (tmp_path / "my.tsv").write_text(FACTS)
    assert "my.double" in command("opt", "-", "--canonicalize", input=UNUSED).stdout
    known = command("opt", "-", "--canonicalize", "--facts", tmp_path / "my.tsv", input=UNUSED).stdout
    assert "return" in known
    assert "my.double" not in known
    (tmp_path / "my.tsv").write_text(FACTS.replace("pure", "puer"))
    assert "the trait 'puer'" in command("opt", "-", "--facts", tmp_path / "my.tsv", input=UNUSED).stderr


def test_a_package_offers_passes_and_facts_by_entry_points(tmp_path):
    (tmp_path / "my.tsv").write_text(FACTS)
    (tmp_path / "mine.py").write_text(f"{DOCUMENTED}\nFACTS = {str(tmp_path / 'my.tsv')!r}\n")
    (metadata := tmp_path / "mine-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[graphstore.passes]\nplace-ops = mine:PlaceOps\n[graphstore.facts]\nmy = mine:FACTS\n"
    )
    installed = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert 'device = "/CPU:0"' in command("opt", EXAMPLE, "--place-ops", env=installed).stdout
    assert command("opt", "-", "--canonicalize", input=UNUSED, env=installed).stdout.count("\n") == 5
