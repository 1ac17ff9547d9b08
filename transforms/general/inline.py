from dataclasses import dataclass

from graphstore.passes import Pipeline, option


@dataclass(frozen=True)
class Inline(Pipeline):
    """Runs `inline-calls`, and simplifies every function before and after."""

    name = "inline"

    default_pipeline: str = option("canonicalize", "The passes that simplify a function; empty for none.")

    @property
    def text(self) -> str:  # type: ignore[override]
        return f"func.func({self.default_pipeline}),inline-calls,func.func({self.default_pipeline})"
