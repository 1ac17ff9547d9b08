"""The docs' examples run, and their generated parts are current."""

import re
import runpy
import shutil

import pytest
from support import EXAMPLE, ROOT, replay

import graphstore


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_the_readmes_commands_print_what_it_shows(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    replay("".join(blocks("README.md", "console")), tmp_path)


def test_the_readmes_python_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("README.md", "python")[0])
    assert "tf.Relu" in capsys.readouterr().out


def test_the_documented_rule_runs(tmp_path):
    (tmp_path / "rule.cypher").write_text(blocks("docs/rules.md", "cypher")[0])
    store = graphstore.read(EXAMPLE)
    store.transform(tmp_path / "rule.cypher", parameters={"kind": "tf.Relu"})
    assert 'wraps "tf.CheckNumerics"' in store.to_mlir()
    assert 'message = "stem/relu"' in store.to_mlir()


def test_the_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text("utf-8") != text] == [], "run docs/generate.py"
