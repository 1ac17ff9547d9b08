"""A drawing, and Graphviz to lay it out."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from graphstore.errors import Error
from graphstore.files import write_chunks
from graphstore.formats import DRAWING_FORMATS
from graphstore.progress import stage


@dataclass(frozen=True)
class Drawing:
    """A notebook shows it as a picture."""

    dot: str = field(repr=False)
    summary: str
    timeout: float = field(default=60, repr=False)
    """The seconds that Graphviz may take."""

    def render(self, format: str) -> bytes:
        """As `svg`, `png`, `pdf` or `dot`. All but the last need Graphviz."""
        if format not in DRAWING_FORMATS:
            raise Error(f"can't draw as '{format}'; choose one of {', '.join(DRAWING_FORMATS)}")
        if format == "dot":
            return self.dot.encode()
        if not shutil.which("dot"):
            raise Error(f"drawing as {format} needs Graphviz's `dot` command; install Graphviz, or write a .dot file")
        try:
            with stage("laying out"):
                run = subprocess.run(
                    ["dot", f"-T{format}"], input=self.dot.encode(), capture_output=True, timeout=self.timeout
                )
        except subprocess.TimeoutExpired:
            raise Error(f"Graphviz was stopped after {self.timeout:g} seconds; draw fewer nodes") from None
        if run.returncode:
            raise Error(f"Graphviz failed: {run.stderr.decode(errors='replace').strip()[:300]}")
        return run.stdout

    def svg(self) -> str:
        return self.render("svg").decode()

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """In the format that its suffix names, unless one is given."""
        write_chunks(Path(path), [self.render(format or Path(path).suffix.removeprefix(".").lower())])

    def _repr_svg_(self) -> str | None:
        return self.svg() if shutil.which("dot") else None
