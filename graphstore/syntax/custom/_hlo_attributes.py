"""How StableHLO and MHLO write the attributes of dots, convolutions and slices."""

import re
from dataclasses import dataclass

from graphstore.syntax import canonical
from graphstore.syntax.directives import Attribute, Directive, Keyword
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

_CONVOLUTION_DIMENSION = re.compile(r"[0-9]+|[bfio?]")
_FLOAT_FORMAT = re.compile(r"e([0-9]{1,9})m([0-9]{1,9})\b")


def enum(dialect: str, name: str, mnemonic: str, words: str) -> Keyword:
    return Keyword(name, tuple(words.split()), f"#{dialect}<{mnemonic} {{}}>")


def _body(attribute: str) -> str:
    return attribute.partition("<")[2][:-1]


@dataclass
class IntegerList(Attribute):
    """`[1, 2]`, which StableHLO holds as a dense array and MHLO as a tensor."""

    dialect: str
    element: str = "i64"

    def read(self, parser: Parser) -> str:
        def truth() -> str:
            return "true" if parser.accept("true") or (not parser.accept("false") and parser.integer()) else "false"

        items = parser.enclosed("[", truth if self.element == "i1" else lambda: str(parser.integer()))
        if self.dialect == "stablehlo":
            return canonical.dense_array(self.element, items)
        return canonical.dense_elements(items, f"tensor<{len(items)}x{self.element}>")

    def spell(self, value: str) -> str:
        if self.dialect == "stablehlo":
            return canonical.array(canonical.dense_array_items(value))
        return canonical.array(canonical.dense_rows(value)).replace("true", "1").replace("false", "0")


class Padding(Attribute):
    """`[[low, high], ...]`"""

    def read(self, parser: Parser) -> str:
        def pair() -> str:
            start, sides = parser.position, parser.enclosed("[", parser.integer)
            return str(sides) if len(sides) == 2 else parser.fail("expected a low and a high padding", start)

        pairs = parser.enclosed("[", pair)
        return canonical.dense_elements(pairs, f"tensor<{len(pairs)}x2xi64>")

    def spell(self, value: str) -> str:
        return canonical.array(canonical.dense_rows(value))


class Window(Directive):
    """`{stride = [1, 1], pad = [[0, 1], [0, 1]], ...}`, each entry optional and in any order."""

    def __init__(self, dialect: str) -> None:
        self.entries = {
            "stride": IntegerList("window_strides", dialect),
            "pad": Padding("padding"),
            "lhs_dilate": IntegerList("lhs_dilation", dialect),
            "rhs_dilate": IntegerList("rhs_dilation", dialect),
            "reverse": IntegerList("window_reversal", dialect, "i1"),
        }

    def parse(self, parser: Parser, op: Form) -> None:
        left = dict(self.entries)
        parser.expect("{")
        while not parser.peek("}"):
            key = next(filter(parser.accept, left), None) or parser.expected(" or ".join([*left, "'}'"]))
            parser.expect("=")
            left.pop(key).parse(parser, op)
            if not parser.accept(","):
                break
        parser.expect("}")

    def print(self, writer: Writer, op: Form) -> None:
        present = ((key, entry) for key, entry in self.entries.items() if entry.has_content(writer, op))
        written = [f"{key} = {entry.spell(writer.attributes.pop(entry.name))}" for key, entry in present]
        writer.write("{", ", ".join(written), "}")


@dataclass
class ConvolutionDimensions(Attribute):
    """`[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`"""

    dialect: str

    def read(self, parser: Parser) -> str:
        text = ""
        for separator in ("", "x", "->"):
            if separator:
                parser.expect(separator)
            dimensions = parser.enclosed("[", lambda: parser.require(_CONVOLUTION_DIMENSION, "a number, b, f, i or o"))
            text += separator + canonical.array(dimensions)
        return f"#{self.dialect}.conv<{text}>"

    def spell(self, value: str) -> str:
        return _body(value)


class DotDimensions(Attribute):
    """`batching_dims = [0] x [0], contracting_dims = [2] x [1]`. The attribute lists only those that aren't empty."""

    def read(self, parser: Parser) -> str:
        fields = []
        for role in ("batching", "contracting") if parser.peek("batching_dims") else ("contracting",):
            parser.expect(f"{role}_dims")
            for side, before in (("lhs", "="), ("rhs", "x")):
                parser.expect(before)
                if dimensions := parser.enclosed("[", parser.integer):
                    fields.append(f"{side}_{role}_dimensions = {dimensions}")
            if role == "batching":
                parser.expect(",")
        return f"#stablehlo.dot<{', '.join(fields)}>"

    def spell(self, value: str) -> str:
        fields = canonical.entries(f"{{{_body(value)}}}")
        batching, contracting = (
            " x ".join(fields.get(f"{side}_{role}_dimensions", "[]") for side in ("lhs", "rhs"))
            for role in ("batching", "contracting")
        )
        return f"batching_dims = {batching}, " * (batching != "[] x []") + f"contracting_dims = {contracting}"


class Precisions(Attribute):
    """`[DEFAULT, HIGH]`"""

    _EACH = enum("stablehlo", "", "precision", "DEFAULT HIGH HIGHEST")

    def read(self, parser: Parser) -> str:
        return canonical.array(parser.enclosed("[", lambda: self._EACH.read(parser)))

    def spell(self, value: str) -> str:
        return canonical.array(map(self._EACH.spell, canonical.elements(value)))


class SliceRanges(Directive):
    """`[start:limit, start:limit:stride]`"""

    _NAMES = ("start_indices", "limit_indices", "strides")

    def parse(self, parser: Parser, op: Form) -> None:
        def one_range() -> tuple[int, int, int]:
            start = parser.integer()
            parser.expect(":")
            return start, parser.integer(), parser.integer() if parser.accept(":") else 1

        ranges = parser.enclosed("[", one_range)
        for place, name in enumerate(self._NAMES):
            op.attributes[name] = canonical.dense_array("i64", (bounds[place] for bounds in ranges))

    def print(self, writer: Writer, op: Form) -> None:
        ranges = zip(*map(writer.take_integers, self._NAMES), strict=True)
        writer.write(
            canonical.array(f"{start}:{limit}" + f":{stride}" * (stride != 1) for start, limit, stride in ranges)
        )


class FloatFormat(Directive):
    """`e5m10`"""

    _NAMES = ("exponent_bits", "mantissa_bits")

    def parse(self, parser: Parser, op: Form) -> None:
        bits = parser.require(_FLOAT_FORMAT, "a format such as e5m10")[1:].split("m")
        op.attributes |= {name: f"{int(count)} : i32" for name, count in zip(self._NAMES, bits, strict=True)}

    def print(self, writer: Writer, op: Form) -> None:
        exponent, mantissa = (canonical.integer(writer.attributes.pop(name)) for name in self._NAMES)
        writer.write(f"e{exponent}m{mantissa}")
