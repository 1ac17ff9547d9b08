"""The colours of drawings and reports, and the families of op that they tell apart."""

import re
from typing import NamedTuple

INK, MUTED, ACCENT = "#0f172a", "#64748b", "#e11d48"


class Colours(NamedTuple):
    fill: str
    line: str


PLAIN = Colours("#f8fafc", "#94a3b8")
GROUP = Colours("#eef2ff", "#818cf8")
ARGUMENT = Colours("#ffffff", "#94a3b8")

# Only a hint to the eye, so a family goes by words that the dialects have in common.
FAMILIES = {
    "products": (r"conv(?!ert)|matmul|dot|einsum|\.b?mm$|\.linear$", Colours("#dbeafe", "#3b82f6")),
    "reductions": (r"reduce|pool|norm|softmax|loss|\.(sum|mean|max|min|sort)$", Colours("#fef3c7", "#f59e0b")),
    "state": (r"const|literal|var(iable|handle)|resource|\.(load|store|alloc|iota)$", PLAIN),
    "layout": (
        r"shape|transpose|broadcast|slice|concat|pad|pack|split|tile|gather|squeeze|expand|identity|cast|convert",
        Colours("#dcfce7", "#22c55e"),
    ),
    "control": (
        r"^(tf_executor|tf_device|func|cf)\.|call|while|return|yield|\.(if|case|for)",
        Colours("#f3e8ff", "#a855f7"),
    ),
    "other": ("", Colours("#cffafe", "#06b6d4")),
}


def family(op_name: str) -> str:
    return next(name for name, (pattern, _) in FAMILIES.items() if re.search(pattern, op_name, re.IGNORECASE))


def colours(op_name: str) -> Colours:
    return FAMILIES[family(op_name)][1]
