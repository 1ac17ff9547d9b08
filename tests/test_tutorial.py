"""The tutorial, run from top to bottom."""

import re
import shutil

import pytest
from support import ROOT, replay


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch, capsys):
    pytest.importorskip("jax")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, {})
        elif language == "cypher":
            (tmp_path / "casts.cypher").write_text(block)
        elif language == "console":
            replay(block, tmp_path)
        elif language == "text":
            assert capsys.readouterr().out == block
    assert (tmp_path / "fixed.mlir").read_text().count("stablehlo.convert") == 2
    assert "stablehlo.convert" in (tmp_path / "casts.svg").read_text("utf-8")
    assert "<h1>mlp</h1>" in (tmp_path / "mlp.html").read_text("utf-8")
