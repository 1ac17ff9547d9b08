"""MLIR's pipeline syntax: `func.func(a{k=v}),b`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from graphstore.cypher.parameters import parameter_value
from graphstore.cypher.tokens import Cypher
from graphstore.errors import Error, Place
from graphstore.passes.base import Pass, Pipeline
from graphstore.pipelines.catalogue import pass_named
from graphstore.rules.rule import Rule, defaults
from graphstore.sources import Source

MODULE, ANY = "builtin.module", "any"
# A file's path may have spaces, and in quotes anything else.
_NAME = re.compile(r"""\s*("[^"]*"|'[^']*'|[^(){},]*?\.(?:cypher|py)(?=\s*(?:[{),]|$))|[^\s(){},]*)\s*""")
_OPTION = re.compile(r"""\s*([^\s={}]+)(?:=((?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^\s{}"'])*))?\s*""")
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_MOST_NESTING = 100


class Stage(NamedTuple):
    path: tuple[str, ...]
    """The names of the ops to descend through, from a program's module to those that the pass runs on."""
    transform: Pass


def parse_pipeline(*texts: str, parameters: Mapping[str, Any] | None = None) -> list[Stage]:
    """The stages of one pipeline after another. `parameters` are for their rules."""
    parsers = [_PipelineParser(text, parameters or {}) for text in texts]
    stages = [stage for parser in parsers for named in parser.whole() for stage in _expanded(named)]
    if unused := [name for name in parameters or {} if all(name in parser.unused for parser in parsers)]:
        raise Error(f"no rule of the pipeline has a parameter ${unused[0]}")
    return stages


def _expanded(stage: Stage) -> list[Stage]:
    if not isinstance(stage.transform, Pipeline):
        return [stage]
    return [Stage(stage.path + path, transform) for path, transform in parse_pipeline(stage.transform.text)]


class _PipelineParser:
    def __init__(self, text: str, parameters: Mapping[str, Any]) -> None:
        self.text = text
        self.parameters = parameters
        self.unused = set(parameters)
        self.position = 0
        self.top_level: list[str] = []

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        raise Error(message, Place.at("<pipeline>", self.text, self.position if position is None else position))

    def accept(self, sign: str) -> bool:
        rest = self.text[self.position :].lstrip()
        if found := rest.startswith(sign):
            self.position = len(self.text) - len(rest) + 1
        return found

    def whole(self) -> list[Stage]:
        stages = self.sequence(())
        if self.text[self.position :].strip():
            self.fail("expected ',' or the end of the pipeline")
        # As in mlir-opt, a `builtin.module(...)` around everything means the program's own module.
        if self.top_level == [MODULE]:
            return [Stage(path[1:], transform) for path, transform in stages]
        return stages

    def sequence(self, path: tuple[str, ...]) -> list[Stage]:
        stages: list[Stage] = []
        names = [] if path else self.top_level
        while self.text[self.position :].lstrip()[:1] not in ("", ")"):
            if names and not self.accept(","):
                break
            name = _NAME.match(self.text, self.position)
            assert name
            self.position = name.end()
            names.append(name[1])
            if not name[1]:
                self.fail("expected the name of a pass")
            stages += (
                self.nested((*path, name[1]))
                if self.accept("(")
                else [self.stage(path, _unwrapped(name[1]), name.start(1))]
            )
        return stages

    def nested(self, path: tuple[str, ...]) -> list[Stage]:
        if len(path) > _MOST_NESTING:
            self.fail(f"the pipeline is nested more than {_MOST_NESTING} deep")
        if path[-1] != ANY and "." not in path[-1]:
            self.fail(f"expected an op such as 'func.func' before '(', found '{path[-1]}'", self.position - 1)
        stages = self.sequence(path)
        if not self.accept(")"):
            self.fail("expected ',' or ')'")
        return stages

    def stage(self, path: tuple[str, ...], name: str, start: int) -> Stage:
        if name.endswith(".cypher"):
            return Stage(path, self.rule(name))
        try:
            kind = pass_named(name)
        except Error as error:
            self.fail(error.message, start)
        transform = kind(**self.options(kind))
        holder = path[-1] if path else MODULE
        if kind.anchor in (None, holder):
            return Stage(path, transform)
        if holder not in (MODULE, ANY):
            self.fail(f"'{name}' runs on '{kind.anchor}', not on '{holder}'", start)
        return Stage((*(path[:-1] if holder == ANY else path), kind.anchor or ANY), transform)

    def given_options(self) -> Iterator[re.Match[str]]:
        if self.accept("{"):
            while not self.accept("}"):
                given = _OPTION.match(self.text, self.position) or self.fail("expected an option or '}'")
                self.position = given.end()
                yield given

    def rule(self, file: str) -> Pass:
        from graphstore.rules.rewriting import RulePass  # Most pipelines have no rule to load this for.

        query = Cypher(Source.read(Path(file)).text(), file)
        parameters = defaults(query) | {
            name: value for name, value in self.parameters.items() if name in query.parameters
        }
        self.unused -= query.parameters
        for given in self.given_options():
            if given[1] not in query.parameters:
                self.fail(f"{file} has no parameter ${given[1]}", given.start(1))
            parameters[given[1]] = parameter_value(
                given[2] if (given[2] or "").startswith('"') else _unwrapped(given[2] or "true")
            )
        return RulePass(Rule.of(query), parameters)

    def options(self, kind: type[Pass]) -> dict[str, Any]:
        options = {}
        for given in self.given_options():
            field = kind.options().get(given[1])
            if field is None:
                known = f"it has {', '.join(kind.options())}" if kind.options() else "it has none"
                self.fail(f"'{kind.name}' has no option '{given[1]}'; {known}", given.start(1))
            try:
                options[field.name] = _converted(given[2] or "", field.default)
            except (KeyError, ValueError):
                wanted = "true or false" if isinstance(field.default, bool) else "an integer"
                self.fail(f"the option '{given[1]}' takes {wanted}", given.start(1))
        return options


def _converted(text: str, default: object) -> object:
    text = _unwrapped(text)
    if isinstance(default, bool):
        return _BOOLEANS[text.lower() or "true"]
    if isinstance(default, int):
        return int(text)
    if isinstance(default, tuple):
        return tuple(_unwrapped(item.strip()) for item in _ITEM.findall(text))
    return text


def _unwrapped(text: str) -> str:
    return text[1:-1] if re.fullmatch(r"""\{.*\}|"[^"]*"|'[^']*'""", text, re.DOTALL) else text
