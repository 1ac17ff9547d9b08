import polars as pl
import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from support import EXAMPLE

import graphstore
from graphstore.cli import commands, prompt
from graphstore.cli.completion import CypherCompleter
from graphstore.progress import watched

ENTER, CTRL_C, CTRL_D = "\r", "\x03", "\x04"


@pytest.fixture(scope="module")
def store():
    return graphstore.read(EXAMPLE)


def script(text):
    return CliRunner().invoke(commands, ["shell", str(EXAMPLE)], input=text, catch_exceptions=False)


@pytest.fixture
def typed(store, tmp_path, monkeypatch):
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / name)

    def statements(keys):
        with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
            keyboard.send_text(keys + CTRL_D)
            return list(prompt.from_terminal(store, {}))

    return statements


def test_a_script_runs_statement_by_statement(tmp_path):
    result = script(f"""// Only a comment.
        :param name=tf.Relu
        MATCH (o:Op {{name: $name}}) // not the end;
        RETURN o.line AS line, ';
        ' CONTAINS ';' AS inside;
        conv-batchnorm-relu
        :save {tmp_path}/rows.parquet
        :draw {tmp_path}/conv.dot
        RETURN 1 AS last""")
    assert result.stdout == "line,inside\n8,true\nprogram,scope,line\nclassifier,stem/conv,6\nlast\n1\n"
    assert pl.read_parquet(tmp_path / "rows.parquet")["line"].to_list() == [6]
    assert "tf.Conv2D" in (tmp_path / "conv.dot").read_text()


def test_the_commands_that_describe():
    shown = script(":help\n:schema\n:queries\n:queries loops\nloops\n:explain\n:quit\nRETURN 'unseen';").stdout
    assert all(part in shown for part in (":param", "HAS_ATTR", "fan-out", "// Loops", "line,part,rows"))
    assert "unseen" not in shown


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MATCH (o:Opp) RETURN o;", "Opp"),
        (":nope", "no command :nope"),
        (":param x", "NAME=VALUE"),
        (":explain", "run a query first"),
        ("loops\n:save", "name the file"),
        ("MATCH (o:Op) DELETE o;", "DELETE"),
    ],
)
def test_a_script_stops_at_its_first_error(text, message):
    result = script(f"{text}\nRETURN 'unseen';")
    assert (result.exit_code, message in result.stderr, "unseen" in result.stdout) == (1, True, False)


def test_a_script_cannot_save_over_a_store(store, tmp_path):
    store.save(tmp_path / "models.kuzu")
    assert "is a store" in script(f"loops\n:save {tmp_path}/models.kuzu").stderr


def test_a_failed_query_leaves_no_spinner_over_the_prompt(store):
    doing = []
    with watched(doing.append), pytest.raises(graphstore.Error):
        store.query("MATCH (o:Op) RETURN o.nothing")
    assert ("querying" in doing, doing[-1]) == (True, "")


def test_enter_ends_a_statement_only_when_it_is_complete(typed):
    keys = f"MATCH (o){ENTER}RETURN o;{ENTER}loops{ENTER}dropped{CTRL_C}RETURN 'open{ENTER}{ENTER}"
    assert typed(keys) == ["MATCH (o)\nRETURN o;", "loops", "RETURN 'open\n"]


def test_the_history_is_kept(typed, tmp_path):
    typed(f"RETURN 1;{ENTER}")
    assert list(prompt._history().load_history_strings()) == ["RETURN 1;"]
    assert (tmp_path / "graphstore" / "history").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("MATCH (o:Re", ["Region", "Resource"]),
        ("MATCH (o)-[:HAS_A", ["HAS_ARG", "HAS_ATTR"]),
        ("MATCH (o)-[:FEEDS|CONTR", ["CONTROLS"]),
        ("MATCH (v:Value) RETURN v.d", ["dtype"]),
        ("MATCH (o:Op) RETURN o.dev", ["device", "device_type", "device_id"]),
        ("MATCH ()-[e:USES]->() RETURN e.", ["index"]),
        ("MATCH (a:Attr {name: 'x', te", ["text"]),
        ("MATCH (o:Op {name: 'conv", ["tf.Conv2D"]),
        ("MATCH (o:Op) WHERE o.name IN ['tf.Relu', \"tf.L", ["tf.L2Loss"]),
        ("MATCH (o:Op)-[:HAS_ATTR]->(a:Attr) WHERE a.name = 'str", ["strides"]),
        ("MATCH (o:Op) WHERE o.scope = 'stem.n", []),
        ("MATCH (o:Op) ret", ["RETURN"]),
        ("largest-c", ["largest-constants"]),
        (":q", [":quit"]),
    ],
)
def test_completion(store, text, offered):
    completions = CypherCompleter(store, {":quit": ""}).get_completions(Document(text), CompleteEvent())
    assert [completion.text for completion in completions] == offered
