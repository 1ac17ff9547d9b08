"""The rules of a SavedModel: what it exports, and how arguments are bound to its tensors and assets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore.derived.symbols import references, symbols
from graphstore.derived.types import shaped
from graphstore.facts import Trait, registered_ops
from graphstore.ir.arrays import Texts, each_distinct, ints, where
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.form import Form
from graphstore.verify.rule import Rule, Violation, has_shape, require, require_counts, require_property
from graphstore.verify.structure import having
from graphstore.verify.tf_types import is_tensor, shapes_agree

_PREFIX = "tf_saved_model."
_GLOBAL, _ASSET, _INITIALIZER = (_PREFIX + op for op in ("global_tensor", "asset", "session_initializer"))
_SEMANTICS, _UNFINISHED = _PREFIX + "semantics", _PREFIX + "under_construction"
_EXPORTED, _INITIALIZER_TYPE = _PREFIX + "exported_names", _PREFIX + "initializer_type"
_BOUND, _PATH = _PREFIX + "bound_input", _PREFIX + "index_path"
_FUNCTION = "func.func"
_HOLDERS = {_SEMANTICS: ("builtin.module",), _EXPORTED: (_FUNCTION, _GLOBAL), _INITIALIZER_TYPE: (_FUNCTION,)}
_PATH_STEP = re.compile(r'".*|-?\d+(?: : (?:[su]i64|index))?')


def _global_tensor(op: Form) -> None:
    require_property(op, "sym_name", "a string")
    type = require_property(op, "type", "a tensor type")
    if "value" in op.properties:
        held = canonical.attribute_type(op.properties["value"]) or ""
        require(is_tensor(held) and shapes_agree(held, type), f"needs a value with the shape of {type}")
    is_static = shaped(type).elements is not None
    require(is_static or "is_mutable" in op.properties, "is not mutable, so its type needs a static shape")


def _asset(op: Form) -> None:
    require_property(op, "sym_name", "a string")
    require_property(op, "filename", "a string")


RULES = [
    Rule((_GLOBAL, _ASSET, _INITIALIZER), lambda op: require_counts(op, operands=0, results=0)),
    Rule((_GLOBAL,), _global_tensor, reads_values=True),
    Rule((_ASSET,), _asset, reads_values=True),
    Rule((_INITIALIZER,), lambda op: require_property(op, "initializers", "an array of symbols"), reads_values=True),
]


class _Member(NamedTuple):
    """A module or one of its symbols, or any other op that has an attribute of the dialect."""

    op: int
    name: str
    parent: int
    attributes: dict[str, str]

    @property
    def exported_names(self) -> list[str]:
        return canonical.elements(self.attributes.get(_EXPORTED, ""))

    def annotated(self) -> list[list[tuple[str, dict[str, str]]]]:
        """For a function's arguments and for its results: each one's type and attributes."""
        signature = canonical.signature(self.attributes["function_type"])
        return [
            list(zip(types, map(canonical.entries, listed or [""] * len(types)), strict=True))
            for types, name in zip(signature, ("arg_attrs", "res_attrs"), strict=True)
            for listed in [canonical.elements(self.attributes.get(name, ""))]
        ]


def check_saved_models(tables: Tables) -> None:
    """The rules that span a module. They look at its symbols, which are few, and not into its functions."""
    annotations = tables.attributes.filter(
        pl.col("name").cat.starts_with(_PREFIX) | pl.col("name").is_in(["arg_attrs", "res_attrs"])
    ).filter(pl.concat_str(pl.col("name", "value").cast(pl.String)).str.contains(_PREFIX, literal=True))
    if len(annotations) or tables.named(_INITIALIZER).any():
        _SavedModels(tables, annotations["op"]).check()


class _SavedModels:
    def __init__(self, tables: Tables, annotated: pl.Series) -> None:
        self.tables = tables
        defined, names = symbols(tables), Texts(tables.ops["name"])
        ops = sorted({*annotated, *defined["op"], *where(tables.named(_INITIALIZER)).tolist()})
        self.members = {op: _Member(op, names[op], int(tables.layout.parent[op]), {}) for op in ops}
        for op, name, value, _ in tables.attributes.filter(pl.col("op").is_in(ops), pl.col("name") != "value").rows():
            self.members[op].attributes[name] = value
        self.symbols = {(table, canonical.reference(name)): self.members[op] for op, name, table in defined.rows()}
        self.marks: dict[int, dict[str, str]] = defaultdict(dict, {op: m.attributes for op, m in self.members.items()})
        self.taken: set[tuple[int, str, str]] = set()

    def check(self) -> None:
        for check in (self._attributes, self._annotations, self._exports, self._initializers):
            for member in self.members.values():
                with self._blaming(member):
                    check(member)
        self._uses()

    @contextmanager
    def _blaming(self, member: _Member) -> Iterator[None]:
        try:
            yield
        except Violation as violation:
            raise self.tables.error(member.op, str(violation)) from None

    def _take(self, module: int, role: str, name: str) -> None:
        """A saved model has each of these once."""
        if _SEMANTICS in self.marks[module]:
            require((module, role, name) not in self.taken, f"repeats the {role} {name} of its module")
            self.taken.add((module, role, name))

    def _attributes(self, member: _Member) -> None:
        for name in member.attributes:
            if name.startswith(_PREFIX) and name != _UNFINISHED:
                require(name in _HOLDERS, f"has the attribute {name}, which its dialect doesn't define")
                require(member.name in _HOLDERS[name], f"can't have the attribute {name}")
        kind = member.attributes.get(_INITIALIZER_TYPE)
        require(kind in (None, '"init_op"', '"restore_op"'), f'needs "init_op" or "restore_op" as {_INITIALIZER_TYPE}')
        if _EXPORTED in member.attributes:
            require(has_shape(member.attributes[_EXPORTED], "an array of strings"), f"needs strings as {_EXPORTED}")
            require(_SEMANTICS in self.marks[member.parent], f"is exported, but its module lacks {_SEMANTICS}")
        for name in member.exported_names:
            self._take(member.parent, "exported name", name)

    def _annotations(self, function: _Member) -> None:
        if function.name != _FUNCTION:
            return
        hidden = _SEMANTICS in self.marks[function.parent] and not function.exported_names
        for values, allowed in zip(function.annotated(), ((_PATH, _BOUND), (_PATH,)), strict=True):
            for type, attributes in values:
                for name in (name for name in attributes if name.startswith(_PREFIX)):
                    require(name in allowed, f"has {name} where only {' or '.join(allowed)} can stand")
                    require(not hidden, f"is not exported, so it can't have {name}")
                path = attributes.get(_PATH, "[]")
                is_path = path.startswith("[") and all(map(_PATH_STEP.fullmatch, canonical.elements(path)))
                require(is_path, f"needs an array of strings and 64-bit integers as each {_PATH}")
                if _BOUND in attributes:
                    self._binding(function, type, attributes[_BOUND])

    def _binding(self, function: _Member, type: str, symbol: str) -> None:
        bound = self.symbols.get((function.parent, symbol))
        if bound is None or bound.name not in (_GLOBAL, _ASSET):
            raise Violation(f"binds an argument to {symbol}, which is no global tensor or asset of its module")
        element = "string" if bound.name == _ASSET else f"resource<{bound.attributes['type']}>"
        wanted = f"tensor<!tf_type.{element}>"
        require(type == wanted, f"binds an argument of type {type} to {symbol}, which calls for {wanted}")

    def _exports(self, function: _Member) -> None:
        if function.name != _FUNCTION or _SEMANTICS not in self.marks[function.parent]:
            return
        is_public = function.attributes.get("sym_visibility", '"public"') == '"public"'
        require(is_public or not function.exported_names, "is exported, so it must be public")
        require(function.exported_names or not is_public, "is not exported, so it must be private")
        if _EXPORTED not in function.attributes:
            return
        arguments, results = function.annotated()
        unfinished, bound = _UNFINISHED in self.marks[function.parent], set()
        for index, (_, attributes) in enumerate(arguments):
            if symbol := attributes.get(_BOUND):
                require(unfinished or symbol not in bound, f"binds two arguments to {symbol}")
                bound.add(symbol)
            elif _PATH in attributes:
                require(not bound, f"has argument {index} after a bound one, but bound ones must come last")
            else:
                is_pending = unfinished and "tf.resource_name" in attributes
                require(is_pending, f"is exported, so argument {index} needs {_PATH} or {_BOUND}")
        require(all(_PATH in attributes for _, attributes in results), f"is exported, so each result needs {_PATH}")

    def _initializers(self, session: _Member) -> None:
        if session.name != _INITIALIZER:
            return
        self._take(session.parent, "op", f"'{_INITIALIZER}'")
        for symbol in canonical.elements(session.attributes["initializers"]):
            function = self.symbols.get((session.parent, symbol))
            if function is None or function.name != _FUNCTION:
                raise Violation(f"refers to {symbol}, which is no function of its module")
            require(not function.annotated()[1], f"refers to {symbol}, but an initializer can't have results")
            require(len(function.exported_names) == 1, f"refers to {symbol}, which needs exactly one exported name")
            if kind := function.attributes.get(_INITIALIZER_TYPE):
                self._take(session.parent, "initializer type", kind)

    def _uses(self) -> None:
        """Only the session's initializer may refer to an exported function, and that must be plain to see."""
        tables, members = self.tables, self.members.values()
        models = [member.op for member in members if _SEMANTICS in member.attributes]
        opaque = where(tables.op_regions.counts == 1)
        dialects = {name.partition(".")[0] for name in registered_ops()}
        opaque = opaque[each_distinct(tables.ops["name"][opaque], lambda name: name.partition(".")[0] not in dialects)]
        scope = tables.layout.nearest(having(tables, Trait.SYMBOL_TABLE))[opaque]
        tables.refuse(
            opaque[np.isin(scope, models)], "is of an unknown dialect, so its region may hide a symbol's uses"
        )

        exported = [member.op for member in members if member.name == _FUNCTION and member.exported_names]
        uses = references(tables).filter(pl.col("target").is_in(exported))
        users, targets = ints(uses, "op"), ints(uses, "target")
        inside = tables.layout.depth[users] >= tables.layout.depth[targets]
        tables.refuse(users[inside & ~tables.named(_INITIALIZER)[users]], "refers to an exported function")
