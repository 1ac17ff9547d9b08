"""Seeded makers of MLIR text: random programs, other layouts of a text, and damaged copies of it."""

import itertools
import re

from support import cases

SAMPLES = [text for case in cases("syntax") for text in (case.values[0].input, case.values[0].expected) if text]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(
    rf"//[^\n]*|\{{-#.*?#-\}}|@?{_STRING}|%[\w$.\-]+(?:#\d+)?|[#!^@][\w$.\-]+|->|::|-?\d[\w.]*(?:(?<=[eE])[-+]\d+)?|[\w$.]+|\S",
    re.DOTALL,
)
# What follows these in brackets is kept as it was written.
_VERBATIM = re.compile(r"[#!].*|loc|affine_map|affine_set|strided|sparse|dense_resource|distinct|fastmath|overflow")
_VERBATIM_AFTER = re.compile(r"(?:sdy\.\w+ (?:%\w+ |@\w+ = )?|(?:sharding|shardings|_axes)=|algorithm = )$")
_GAPS = [" ", " ", "  ", "\t", "\n", "\r\n", "\n\n\t", ' // %x = "a.b"() } loc( ^bb\r\n', "// é\n"]

_TYPE = "tensor<f32>"
_STRINGS = ['"a"', '"b"', '"%x"', '"// }"', '"loc("', '"^exit @f"', '"dense<1>"', '"\\22\\\\"', '"é"', '""']
_CONSTANTS = ["1.0", "-2.500000e+00", "0x7F800000", '"0x0000803F"']
_OPS = [
    "{new} = stablehlo.add {old}, {old} : {type}{loc}",
    "{new} = stablehlo.negate {old} {{note = {string}}} : {type}{loc}",
    "{new} = stablehlo.constant dense<{constant}> : {type}{loc}",
    '"toy.numbers"() {{a = {number} : i64, b = [{number} : i64, {number} : i32], c = #toy<{number} : i32>}} : () -> ()',
    "{new} = arith.mulf {old}, {old} fastmath<fast> : {type}{loc}",
    "{new} = func.call @{function}({old}) : ({type}) -> {type}{loc}",
    '{new} = "toy.op"({old}) {{a = {string}, b = [{string}, @{function}]}} : ({type}) -> {type}{loc}',
    '"toy.{function}"({old}, {old}) : ({type}, {type}) -> (){loc}',
    "{new} = stablehlo.reduce({old} init: {old}) applies stablehlo.add across dimensions = [] : "
    "({type}, {type}) -> {type}{loc}",
]
_OPS_WITH_REGIONS = [
    "scf.if %c {{\n{body}\n}}{loc}",
    "scf.index_switch %n\ncase 1 {{\n{body}\nscf.yield\n}}\ndefault {{\n{body}\n}}",
    "scf.if %c {{\n{body}\n}} else {{\n{body}\n}} {{note = {string}}}",
    "{new} = scf.for {index} = %n to %n step %n iter_args({argument} = {old}) -> ({type}) {{\n"
    "{body}\nscf.yield {old} : {type}\n}}{loc}",
    "{new} = stablehlo.while({argument} = {old}) : {type}\ncond {{\n{body}\nstablehlo.return %c : i1\n}} do {{\n"
    "{body}\nstablehlo.return {old} : {type}\n}}",
    '{new} = "toy.region"() ({{\n^entry({argument}: {type}{loc}):\n{body}\ncf.br ^exit\n'
    '^exit:\n"toy.end"() : () -> ()\n}}, {{\n}}) : () -> {type}',
]


def random_program(random):
    """A valid program whose lines often differ only in names and literals, as those of large ones do."""
    names = (f"%{random.choice(['', 'v', 'a.b-'])}{number}" for number in itertools.count())

    def block(visible, depth):
        visible, lines = list(visible), []
        for _ in range(random.randint(0, 8 >> depth)):
            template = random.choice(_OPS + _OPS_WITH_REGIONS * (depth < 3))
            new, argument = next(names), next(names)
            inside = visible + [argument] * ("{argument}" in template)
            fields = {
                "new": lambda new=new: new,
                "argument": lambda argument=argument: argument,
                "index": lambda: next(names),
                "old": lambda visible=visible: random.choice(visible),
                "type": lambda: _TYPE,
                "string": lambda: random.choice(_STRINGS),
                "constant": lambda: random.choice(_CONSTANTS),
                "number": lambda: random.choice(["0", "1", "-0", "-5", "007", "0x1F", "999999999", "4000000000"]),
                "function": lambda: random.choice("fg"),
                "loc": lambda: random.choice(["", "", " loc(#place)", f" loc({random.choice(_STRINGS)}:1:2)"]),
                "body": lambda inside=inside: block(inside, depth + 1),
            }
            lines.append(template.format_map(_Drawn(fields)))
            visible += [new] * ("{new}" in template)
        return "\n".join(lines)

    functions = (
        f"func.func @{name}(%x: {_TYPE}) -> {_TYPE} {{\n%c = arith.constant true\n%n = arith.constant 1 : index\n"
        f"{block(['%x'], 0)}\nreturn %x : {_TYPE}\n}}\n"
        for name in "fg"
    )
    return "".join(functions) + '#place = loc("model.py":3:4)\n'


class _Drawn(dict):
    """Draws a field anew each time that a template names it."""

    def __getitem__(self, name):
        return super().__getitem__(name)()


def tokens(text):
    """Each token, with the text between it and the one before. A shape is one token with its element type."""
    found, position = [], 0
    while token := _TOKEN.search(text, position):
        start, end = token.span()
        if token[0] in ("tensor", "vector", "memref"):
            end = re.compile(r"(?:<(?:(?:[\d?*]+|\[\d+\])x)*)?").match(text, end).end()
        elif _VERBATIM.fullmatch(token[0]) and text.startswith(("<", "(", "["), end):
            end = _after_brackets(text, end)
        elif token[0] in "<[{" and _VERBATIM_AFTER.search(text, max(start - 60, 0), start):
            end = _after_brackets(text, start)
        if not token[0].startswith("//"):
            found.append((text[position:start], text[start:end]))
        position = end
    return found


def _after_brackets(text, start):
    depth = 0
    for token in re.compile(rf"{_STRING}|->|>=|[][(){{}}<>]").finditer(text, start):
        depth += (token[0] in ("(", "[", "{", "<")) - (token[0] in (")", "]", "}", ">"))
        if not depth:
            return token.end()
    return len(text)


def relaid(text, random):
    """The same tokens, with some of the gaps between them changed."""
    rate, parts = random.choice([0.01, 0.05, 0.3, 1]), []
    for gap, token in tokens(text):
        if random.random() < rate:
            touching = parts and (parts[-1][-1] in "(),[]" or token in "(),[]")
            gap = random.choice(_GAPS + [""] * 4 * bool(touching))
        parts += [gap, token]
    return "".join(parts) + random.choice(["", "\n", " // the end"])


_ODD_TOKENS = ["0", "-1", "9" * 30, "1.5", "1e999", '"', '""', "()", "[]", "{}", "<>", "%", "#", "@", "é", "\0", "unit"]


def damaged(text, random):
    """The text with a few of its characters, tokens or lines dropped, repeated, moved or replaced."""
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        split = random.choice([list, _pieces, _pieces, _pieces, lambda text: text.splitlines(keepends=True)])
        parts, others = split(text) or [""], split(random.choice([text, *SAMPLES])) or [""]
        place = random.randrange(len(parts))
        part = parts[place]
        alike = [other for other in others if other.lstrip()[:1] == part.lstrip()[:1]] or others
        replacements = ["", part * 2, random.choice(others), part + random.choice(others), random.choice(_ODD_TOKENS)]
        parts[place] = random.choice([*replacements, *random.choices(alike, k=3)])
        text = "".join(parts[: place if random.random() < 0.02 else None])
    return text


def _pieces(text):
    return re.findall(rf"\s*(?:{_STRING}|\w+ = (?:\w+<[^<>]*>|\d+ : \w+),?|\w+<[^<>]*>|[%#!^@]?[\w$.]+|->|\S)", text)
