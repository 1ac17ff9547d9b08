"""What a rule file says: its query, its steps, its template and its parameters."""

import difflib
import re
import string
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphstore.cypher import patterns
from graphstore.cypher.clauses import Item, clauses, items
from graphstore.cypher.parameters import parameter_value
from graphstore.cypher.tokens import Cypher

OP, VALUE = "Op", "Value"

# Each step's column holds the id of an op or a value. Then come the columns that it needs, as alternatives.
STEPS: Mapping[str, tuple[str, tuple[tuple[str, ...], ...]]] = {
    "build": (OP, ()),
    "build_after": (OP, ()),
    "set_operand": (OP, (("index",), ("operand",))),
    "add_operand": (OP, (("operand",),)),
    "rename": (OP, (("to",),)),
    "set_attr": (OP, (("attr",), ("value", "text"))),
    "remove_attr": (OP, (("attr",),)),
    "replace": (VALUE, (("by",),)),
    "move": (OP, (("before", "after"),)),
    "erase": (OP, ()),
}
_ARGUMENT_IDS = {"by": VALUE, "operand": VALUE, "before": OP, "after": OP}
_STEP_COLUMN = re.compile(rf"({'|'.join(STEPS)})(_?\d*)")
_TEMPLATE = re.compile(r"^\s*//\s*build:[ \t\r]*\n((?:[ \t]*//(?:[ \t]{2,}|\t).*\n)+)", re.MULTILINE)
_DEFAULT = re.compile(r"^\s*//\s*param:\s*\$?(\w+)\s*=\s*(.*?)\s*$", re.MULTILINE)


class Step(NamedTuple):
    kind: str
    column: str
    arguments: Mapping[str, str]
    """The column for each of its other parts. A step numbered `replace2` takes `by2`."""


@dataclass(frozen=True)
class Rule:
    query: Cypher
    returned: Mapping[str, Item]
    """By column."""
    steps: tuple[Step, ...]
    """In the order that they are applied."""
    template: str
    inputs: tuple[str, ...]
    """The columns of value ids that the template uses."""
    id_columns: Mapping[str, str]
    """Whether each column of ids holds those of ops or of values."""

    @classmethod
    def of(cls, query: Cypher) -> "Rule":
        returned = _returned(query)
        steps = sorted(
            (_step(query, returned, found) for name in returned if (found := _STEP_COLUMN.fullmatch(name))),
            key=lambda step: list(STEPS).index(step.kind),
        )
        if not steps:
            close = [match for name in returned for match in difflib.get_close_matches(name, STEPS, 1)]
            hint = f"did you mean {close[0]}?" if close else f"name one of {', '.join(STEPS)}"
            raise query.error(f"this rule returns no column that names a step; {hint}", _return_offset(query))
        template = _template(query, returned, steps)
        inputs = tuple(name for name in returned if re.search(rf"%{re.escape(name)}\b", template))
        id_columns = dict.fromkeys(inputs, VALUE) | {step.column: STEPS[step.kind][0] for step in steps}
        for step in steps:
            id_columns |= {step.arguments[part]: kind for part, kind in _ARGUMENT_IDS.items() if part in step.arguments}
        _check_ids(query, returned, id_columns)
        return cls(query, returned, tuple(steps), template, inputs, id_columns)


def is_rule(query: Cypher) -> bool:
    return any(_STEP_COLUMN.fullmatch(name) for name in _returned(query))


def defaults(query: Cypher) -> dict[str, Any]:
    """The parameter values that the header gives, as `// param: name = value`."""
    given = _DEFAULT.findall(_header(query))
    return {name: parameter_value(value) for name, value in given if name in query.parameters}


def _header(query: Cypher) -> str:
    return query.text[: query[0].start]


def _returned(query: Cypher) -> dict[str, Item]:
    returns = [clause for clause in clauses(query) if clause.keyword == "RETURN"]
    listed = items(query, returns[0]) if returns else []
    return {query[item.last].text.strip("`"): item for item in listed if item.alias or len(item.expression) == 1}


def _return_offset(query: Cypher) -> int:
    return next((query[clause.places.start].start for clause in clauses(query) if clause.keyword == "RETURN"), 0)


def _step(query: Cypher, returned: Mapping[str, Item], column: re.Match[str]) -> Step:
    kind, number = column.groups()
    arguments = {}
    for alternatives in STEPS[kind][1]:
        present = [part for part in alternatives if part + number in returned]
        if len(present) != 1:
            wanted = " or ".join(part + number for part in alternatives)
            raise query.error(f"{column[0]} needs one column {wanted}", query[returned[column[0]].last].start)
        arguments[present[0]] = present[0] + number
    return Step(kind, column[0], arguments)


def _template(query: Cypher, returned: Mapping[str, Item], steps: list[Step]) -> str:
    found = _TEMPLATE.search(_header(query))
    if sum(step.kind.startswith("build") for step in steps) != bool(found):
        message = "a rule that builds needs one column build or build_after, and `// build:` with MLIR indented below"
        raise query.error(message, _return_offset(query))
    template = re.sub(r"^\s*//\s*", "", found[1], flags=re.MULTILINE) if found else ""
    if not string.Template(template).is_valid():
        raise query.error("in a template, write $ as $$ unless a column's name follows", _header(query).find("$"))
    if missing := [name for name in string.Template(template).get_identifiers() if name not in returned]:
        raise query.error(f"the rule returns no column {missing[0]}", _header(query).find(missing[0]))
    return template


def _check_ids(query: Cypher, returned: Mapping[str, Item], id_columns: Mapping[str, str]) -> None:
    """An op's id in place of a value's would be some other value's."""
    labels = patterns.node_labels(query)
    for name, wanted in id_columns.items():
        first, *rest = returned[name].expression
        label = labels.get(query[first].identifier, wanted)
        if [query[place].key for place in rest] == [".", "ID"] and label != wanted:
            raise query.error(
                f"{name} needs the id of {_with_article(wanted)}, not of {_with_article(label)}", query[first].start
            )


def _with_article(label: str) -> str:
    return f"an {label}" if label[0] in "AO" else f"a {label}"
