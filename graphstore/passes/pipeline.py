"""MLIR's pipeline syntax: `func.func(a{k=v}),b`."""

import re
from typing import Any, NamedTuple, NoReturn

from graphstore.errors import Error, Place
from graphstore.passes.base import Pass, Pipeline
from graphstore.passes.catalogue import pass_named

MODULE, ANY = "builtin.module", "any"
_NAME = re.compile(r"\s*([^\s(){},]*)\s*")
_OPTION = re.compile(r"""\s*([^\s={}]+)(?:=((?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^\s{}"'])*))?\s*""")
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_MOST_NESTING = 100


class Stage(NamedTuple):
    path: tuple[str, ...]
    """The names of the ops to descend through, from a program's module to those that the pass runs on."""
    transform: Pass


def parse_pipeline(text: str) -> list[Stage]:
    return [stage for named in _PipelineParser(text).whole() for stage in _expanded(named)]


def _expanded(stage: Stage) -> list[Stage]:
    if not isinstance(stage.transform, Pipeline):
        return [stage]
    return [Stage(stage.path + path, transform) for path, transform in parse_pipeline(stage.transform.text)]


class _PipelineParser:
    def __init__(self, text: str) -> None:
        self.text = text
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
            stages += self.nested((*path, name[1])) if self.accept("(") else [self.stage(path, name[1], name.start(1))]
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
        try:
            kind = pass_named(name)
        except Error as error:
            self.fail(error.message, start)
        transform = kind(**self.options(kind)) if self.accept("{") else kind()
        holder = path[-1] if path else MODULE
        if kind.anchor in (None, holder):
            return Stage(path, transform)
        if holder not in (MODULE, ANY):
            self.fail(f"'{name}' runs on '{kind.anchor}', not on '{holder}'", start)
        return Stage((*(path[:-1] if holder == ANY else path), kind.anchor or ANY), transform)

    def options(self, kind: type[Pass]) -> dict[str, Any]:
        options = {}
        while not self.accept("}"):
            given = _OPTION.match(self.text, self.position) or self.fail("expected an option or '}'")
            field = kind.options().get(given[1])
            if field is None:
                known = f"it has {', '.join(kind.options())}" if kind.options() else "it has none"
                self.fail(f"'{kind.name}' has no option '{given[1]}'; {known}", given.start(1))
            try:
                options[field.name] = _converted(given[2] or "", field.default)
            except (KeyError, ValueError):
                wanted = "true or false" if isinstance(field.default, bool) else "an integer"
                self.fail(f"the option '{given[1]}' takes {wanted}", given.start(1))
            self.position = given.end()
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
