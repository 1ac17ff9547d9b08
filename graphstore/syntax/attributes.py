"""The grammar of types and attributes. Each is returned as text, spelled the way MLIR prints it."""

import re
from collections.abc import Callable, Mapping
from typing import ClassVar

from graphstore.syntax import canonical
from graphstore.syntax.aliases import Aliases
from graphstore.syntax.holes import BARE_ID, INTEGER_END, PATTERNS, SHAPE_START, STRING, SUFFIX_ID, Hole
from graphstore.syntax.scanner import Scanner

_SCALAR = r"(?:[su]?i[0-9]{1,8}|index|none|bf16|tf32|f(?:16|32|64|80|128)|f[468]E[0-9]M[0-9][A-Z0-9]*)"
_SCALAR_TYPE = re.compile(_SCALAR + r"(?![A-Za-z0-9_$.])")
COMMON_TYPE = re.compile(
    rf"tensor<(?:\*x|(?:(?:[0-9]+|\?)x)*)(?:{_SCALAR}|!tf_type\.[a-z0-9]+)>|!tf_executor\.control(?![\w$.<\-])"
)
_COMMON_TYPES = re.compile(f"(?:(?:{COMMON_TYPE.pattern}), )++")
_SHAPE = re.compile(PATTERNS[Hole.SHAPE])
_SMALL = r"(?:0|-?[1-9][0-9]{0,8})"
_COMMON_ATTRIBUTE = re.compile(rf"(?:true|false)\b|array<i(?:32|64)(?:: {_SMALL}(?:, {_SMALL})*)?>")
"""Like common types, these are already in their one spelling."""
_COMMON_INTEGER = re.compile(r"(-?)([1-9][0-9]{0,8}) : (i32|i64|index)(?![\w$.])")
_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]+)|index")
_SHAPED = re.compile(r"(?:tensor|memref|vector)\b")
_DIMENSION = re.compile(r"(?:[0-9]+|\?|\*|\[\s*[0-9]+\s*\])(?=\s*x)")
_NUMBER = re.compile(r"-?\s*(?:0x[0-9A-Fa-f]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)")
_BOOLEAN = re.compile(r"(?:true|false)\b")
_BARE_ID = re.compile(BARE_ID)
_DIALECT_NAME = re.compile("[#!]" + SUFFIX_ID)
_PRETTY_BODY = re.compile(r"<\s*([A-Za-z][A-Za-z0-9._]*)\s*(<.*>)?\s*>", re.DOTALL)
_BODY_TOKEN = re.compile(rf"{STRING}|[#!][A-Za-z_][A-Za-z0-9_$]*(?![A-Za-z0-9_$.<])|@{BARE_ID}|\s+")
_BOUNDS = re.compile(r"<bounds ?= ?\[(.*)\]>")
_TIGHT = re.compile(r"[,)\]}]|>(?!=)")
_OPAQUE = re.compile(r"(?:affine_map|affine_set|strided|dense_resource|sparse)\b")
_TYPED_OPAQUE = ("dense_resource", "sparse")

# Only these dialects are known to ignore spacing. For any other, the body is the identity.
_RESPACED_DIALECTS = frozenset({"tf_type", "ml_program", "quant", "arith", "stablehlo", "chlo", "mhlo", "sdy"})


class AttributeParser(Scanner):
    def __init__(self, text: str, position: int = 0, *, aliases: Aliases | None = None, recording: bool = False):
        super().__init__(text, position, recording=recording)
        self.aliases = aliases or Aliases()
        self.hides_shapes = False
        """Whether the sizes in a common type are a hole."""
        self._expansions = 0

    def type(self) -> str:
        return self._common_type() or self._spelled(lambda: self.unrecorded(self._type))

    def _common_type(self) -> str | None:
        start, type = self.position, self.match(COMMON_TYPE)
        if type and self.hides_shapes and self.recording and (shape := _SHAPE.match(type)):
            return SHAPE_START + self.hole(Hole.SHAPE, start, "", start + shape.end()) + type[shape.end() :]
        return type

    def types(self) -> list[str]:
        return self.separated(self.type, self._common_types)

    def _common_types(self) -> list[str]:
        return [] if self.hides_shapes else (self.match(_COMMON_TYPES) or "").split(", ")[:-1]

    def signature(self) -> tuple[list[str], list[str]]:
        """The inputs and results of a function type."""
        if not self.peek("("):
            start, type = self.position, self.type()
            if not type.startswith("("):
                self.fail(f"expected a function type such as '(i32) -> i32', found '{type}'", start)
            return canonical.signature(type)
        inputs = self.enclosed("(", self.type, self._common_types)
        self.expect("->")
        return inputs, self.enclosed("(", self.type, self._common_types) if self.peek("(") else [self.type()]

    def attribute(self) -> str:
        return self.match(_COMMON_ATTRIBUTE) or self._spelled(self._attribute)

    def dictionary(self) -> dict[str, str]:
        return self._dictionary(self.attribute)

    def symbol(self) -> str:
        """`@name`, as the string attribute that holds the name."""
        if reference := self.optional_hole(Hole.SYMBOL):
            return f'"{reference.removeprefix("@")}"'
        if not self.accept("@"):
            self.expected("a symbol such as '@name'")
        return self.literal_string("a symbol name")

    def reference(self) -> str:
        """`@name`, or a path such as `@module::@name`."""
        path = [self.symbol()]
        while self.accept("::"):
            path.append(self.symbol())
        return "::".join(map(canonical.reference, path))

    def number(self, type: str | None = None) -> str:
        """A number, of the given type or of the one written after it."""
        start = self.position
        literal = "".join(self.require(_NUMBER, "a number").split())
        if type is None:
            type = self.unrecorded(self._type) if self.accept(":") else "f64" if "." in literal else "i64"
        integer_type = _INTEGER_TYPE.fullmatch(type)
        if integer_type and "." not in literal:
            return self._integer(literal, integer_type, start)
        if integer_type or not _SCALAR_TYPE.fullmatch(type) or not ("." in literal or "x" in literal):
            self.fail(f"{literal[:40]} is not a value of type {type}", start)
        return f"{canonical.float_literal(literal)} : {type}"

    def bracketed(self, opener: str) -> str:
        """Part of a dialect's attribute that a custom syntax writes without the attribute's name."""
        return self._body(opener, respace=True)

    def _integer(self, literal: str, type: re.Match[str], start: int) -> str:
        sign, width = type[1], int(type[2] or 64)
        value = Scanner(literal).integer()
        bits = (value if value >= 0 else ~value).bit_length() + (value < 0 or sign == "s")
        if bits > width or (value < 0 and sign == "u"):
            self.fail(f"{literal[:40]} doesn't fit in {type[0]}", start)
        if type[0] == "i1":
            return "true" if value else "false"
        if not sign and value > 0 and bits == width:
            value -= 1 << width
        return f"{value} : {type[0]}"

    def _spelled(self, read: Callable[[], str]) -> str:
        """Reads a whole type or attribute, and notes how it was written if that was with an alias."""
        start, holes, expansions = self.position, len(self.holes), self._expansions
        text = read()
        if self._expansions != expansions:
            if len(self.holes) != holes:
                self.rewind(start, holes)
                text = self.unrecorded(read)
            self.aliases.spellings.setdefault(text, self.text[start : self.end])
        return text

    def _type(self) -> str:
        if type := self.match(COMMON_TYPE) or self.match(_SCALAR_TYPE):
            return type
        if self.peek("!"):
            return self._dialect_item()
        if self.peek("("):
            inputs = self.enclosed("(", self._type)
            self.expect("->")
            return canonical.function_type(inputs, self.enclosed("(", self._type) if self.peek("(") else [self._type()])
        if container := self.match(_SHAPED):
            return self._shaped_type(container)
        for container in ("tuple", "complex"):
            if self.accept(container):
                return container + self._type_arguments()
        self.expected("a type")

    def _type_arguments(self) -> str:
        return f"<{', '.join(self.enclosed('<', self._type))}>"

    def _shaped_type(self, container: str) -> str:
        self.open("<")
        shape = ""
        while dimension := self.match(_DIMENSION):
            shape += "".join(dimension.split()) + "x"
            self.advance(self.position + 1)
        parts = [shape + self._type()]
        while self.accept(","):
            parts.append(self._element())
        self.close(">")
        return f"{container}<{', '.join(parts)}>"

    def _attribute(self) -> str:
        first = self.text[self.position : self.position + 1]
        if first == '"':
            return self.string() + self._optional_type()
        if first == "[":
            return canonical.array(self.enclosed("[", self._element))
        if first == "{":
            return canonical.dictionary(self._dictionary(self._attribute))
        if first == "@":
            return self.reference()
        if first == "#":
            return self._dialect_item() + self._optional_type()
        if first == "-" or first.isdigit():
            return self._common_integer() or self.number()
        return self._keyword_attribute()

    def _common_integer(self) -> str | None:
        found = _COMMON_INTEGER.match(self.text, self.position)
        if found is None:
            return None
        self.advance(found.end())
        digits = self.hole(Hole.INTEGER, found.start(2), found[2], found.end(2) + len(INTEGER_END))
        return f"{found[1]}{digits} : {found[3]}"

    def _keyword_attribute(self) -> str:
        if self.peek("dense"):
            return f"{self.optional_hole(Hole.DENSE) or self._dense()} : {self._required_type()}"
        if word := self.match(_BOOLEAN):
            return word
        if self.accept("unit"):
            return canonical.UNIT
        if self.accept("array"):
            return self._dense_array()
        if self.accept("loc"):
            return "loc" + self._body("(")
        if self.accept("distinct"):
            return f"distinct{self._body('[')}{self._body('<')}"
        if word := self.match(_OPAQUE):
            body = self._body("<", respace=True, comparisons=word == "affine_set")
            return word + body + (f" : {self._required_type()}" if word in _TYPED_OPAQUE else "")
        if not (self.peek("(") or self.peek("!") or _BARE_ID.match(self.text, self.position)):
            self.expected("an attribute value")
        return self.unrecorded(self._type)

    def _element(self) -> str:
        """An attribute in a place where MLIR leaves out the default number types."""
        is_number, attribute = _NUMBER.match(self.text, self.position), self._attribute()
        number, _, type = attribute.partition(" : ")
        return number if is_number and type in ("i64", "f64") and "x" not in number else attribute

    def _dictionary(self, value: Callable[[], str]) -> dict[str, str]:
        attributes: dict[str, str] = {}

        def entry() -> None:
            start = self.position
            name = self.match(_BARE_ID) or canonical.bare_or_quoted(self.literal_string("an attribute name"))
            if name in attributes or name == '""':
                self.fail(f"the attribute name {name} is {'given twice' if name in attributes else 'empty'}", start)
            attributes[name] = value() if self.accept("=") else canonical.UNIT

        self.enclosed("{", entry)
        return attributes

    def _optional_type(self) -> str:
        return f" : {self._required_type()}" if self.peek(":") else ""

    def _required_type(self) -> str:
        self.expect(":")
        return self._common_type() or self.unrecorded(self._type)

    def _dense(self) -> str:
        self.expect("dense")
        return f"dense<{', '.join(self.enclosed('<', self._dense_element))}>"

    def _dense_element(self) -> str:
        if self.peek("["):
            return canonical.array(self.enclosed("[", self._dense_element))
        if self.peek("("):
            return f"({','.join(self.enclosed('(', self._dense_element))})"
        return self.string() if self.peek('"') else self._scalar()

    def _scalar(self) -> str:
        return self.match(_BOOLEAN) or "".join(self.require(_NUMBER, "a number").split())

    def _dense_array(self) -> str:
        self.expect("<")
        element = self.unrecorded(self._type)
        items = self.separated(self._scalar) if self.accept(":") else []
        self.expect(">")
        return canonical.dense_array(element, items)

    def _dialect_item(self) -> str:
        """A dialect's own type or attribute, or an alias."""
        start = self.position
        name = self.require(_DIALECT_NAME, "a name after the sigil")
        has_body = self.text.startswith("<", self.end)
        if "." not in name and not has_body:
            return self._alias(name, start)
        dialect = name[1:].partition(".")[0]
        if name in self._BODIES and (has_body or name.startswith("#")):
            return name + self._BODIES[name](self)
        if dialect == "tf_executor" and name not in ("!tf_executor.control", "!tf_executor.token"):
            self.fail(f"the tf_executor dialect has no {name}", start)
        if not has_body:
            return name
        body = self._body("<", respace=dialect in _RESPACED_DIALECTS)
        if name == "#stablehlo.type_extensions" and (bounds := _BOUNDS.fullmatch(body)):
            return f"#stablehlo.bounds<{bounds[1]}>"
        if "." not in name and (pretty := _PRETTY_BODY.fullmatch(body)) and dialect in _RESPACED_DIALECTS:
            return f"{name}.{pretty[1]}{pretty[2] or ''}"
        return name + body

    def _alias(self, name: str, start: int) -> str:
        expansion = self.aliases.expansions.get(name)
        if expansion is None:
            if name.startswith("!"):
                self.fail(f"the alias {name} is not defined", start)
            self.aliases.presumed_locations.add(name)
            return name
        self._expansions += 1
        self.aliases.allowance -= len(expansion)
        if self.aliases.allowance < 0:
            self.fail("this file's aliases expand to more than 256 MiB of text", start)
        return expansion

    def _body(self, opener: str, *, respace: bool = False, comparisons: bool = False) -> str:
        """Bracketed text whose grammar isn't known here, with its aliases expanded."""
        if not self.peek(opener):
            self.expected(f"'{opener}'")
        start = self.position
        body = self.balanced(comparisons=comparisons)

        def rewrite(token: re.Match[str]) -> str:
            text, offset = token[0], start + token.start()
            if text in self.aliases.expansions:
                return self._alias(text, offset)
            if not respace or text[0] in "#!":
                return text
            if text[0] == '"':
                return self.hole(Hole.STRING, offset, canonical.requote(text), offset + len(text))
            if text[0] == "@":
                return "@" + self.hole(Hole.SYMBOL, offset, text[1:], offset + len(text))
            return "" if body[token.start() - 1] in "<([{" or _TIGHT.match(body, token.end()) else " "

        return _BODY_TOKEN.sub(rewrite, body)

    def _function_attribute(self) -> str:
        self.expect("<")
        name = '""' if self.accept('""') else self.reference()
        self.expect(",")
        attributes = canonical.dictionary(self._dictionary(self._attribute))
        self.expect(">")
        return f"<{name}, {attributes}>"

    _BODIES: ClassVar[Mapping[str, Callable[["AttributeParser"], str]]] = {
        "!tf_type.resource": _type_arguments,
        "!tf_type.variant": _type_arguments,
        "#tf_type.func": _function_attribute,
    }
