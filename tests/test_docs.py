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


def test_each_folder_depends_only_on_those_above_it():
    folders = re.findall(
        r"^\| `((?:graphstore/)?[a-z.]+)` \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.M
    )
    names = [folder.removeprefix("graphstore/").removesuffix(".py") for folder in folders]
    assert {path.parent.name for path in ROOT.glob("graphstore/*/__init__.py")} < set(names)
    for place, folder in enumerate(folders):
        for path in (ROOT / folder).rglob("*.py"):
            imported = re.findall(r"^ *from graphstore(?:\.| import )(\w+)", path.read_text("utf-8"), re.M)
            assert not set(imported) & set(names[place + 1 :]), path
