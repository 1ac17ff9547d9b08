"""What one process does with a group of files."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphstore.errors import Error
from graphstore.facts import add_facts
from graphstore.inputs.chunks import SEPARATOR
from graphstore.inputs.loading import load_sources
from graphstore.ir.combine import select
from graphstore.ir.tables import Tables
from graphstore.pipelines.parsing import Stage, parse_pipeline
from graphstore.pipelines.runner import run_pipeline
from graphstore.reports import PassReport
from graphstore.sources import Source
from graphstore.syntax.printer import print_program, print_programs


@dataclass(frozen=True)
class Job:
    pipelines: tuple[str, ...] = ()
    parameters: Mapping[str, Any] | None = None
    facts: tuple[Path, ...] = ()
    generic: bool = False
    via: str | None = None
    split: bool = False

    def stages(self) -> list[Stage]:
        for path in self.facts:
            add_facts(path)
        return parse_pipeline(*self.pipelines, parameters=self.parameters)

    def transformed(self, sources: Iterable[Source], stages: Sequence[Stage]) -> tuple[Tables, list[PassReport]]:
        return run_pipeline(load_sources(sources, via=self.via, split=self.split), stages)

    def chunks(self, tables: Tables) -> Iterator[bytes | memoryview]:
        """The programs' text, with a separator between each two."""
        for program in range(len(tables.programs)):
            yield SEPARATOR if program else b""
            yield from print_program(select(tables, [program]), generic=self.generic)

    def run(self, sources: Sequence[Source]) -> list[bytes | Error]:
        """Each source's output, or its error: the same as if it had been run alone."""
        try:
            stages = self.stages()
        except Error as error:
            return [Error(_naming(source.file, error.message)) for source in sources]
        if self.split or not all(stage.transform.is_confined for stage in stages):
            return [outcome for source in sources for outcome in self._run([source], stages)]
        numbered = [dataclasses.replace(source, program=str(place)) for place, source in enumerate(sources)]
        return self._run(numbered, stages) if sources else []

    def _run(self, sources: Sequence[Source], stages: Sequence[Stage]) -> list[bytes | Error]:
        try:
            tables, _ = self.transformed(sources, stages)
        except Error as error:
            if len(sources) == 1:
                return [error if error.place else Error(_naming(sources[0].file, error.message))]
            half = len(sources) // 2
            return self._run(sources[:half], stages) + self._run(sources[half:], stages)
        texts = print_programs(tables, generic=self.generic)
        return [SEPARATOR.join(texts)] if len(sources) == 1 else [*texts]


def _naming(file: str, message: str) -> str:
    return message if file in message else f"{file}: {message}"
