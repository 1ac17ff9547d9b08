"""Has real MLIR turn other dialects' custom syntax, and bytecode, into generic form."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from graphstore.errors import Error, printable

_GENERIC = ("--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-debuginfo")
_MLIR_OPT = re.compile(r"mlir-opt(?:-(\d+))?(?:\.exe)?")
_COMPLAINT = re.compile(r"^.*error:.*", re.MULTILINE)
_DIALECT_UNKNOWN = re.compile(r"is unknown|not found for custom op|unregistered dialect|is not registered")


class Tool(NamedTuple):
    name: str
    command: tuple[str, ...]

    @classmethod
    def given(cls, via: str) -> "Tool":
        try:
            words = shlex.split(via)
        except ValueError as error:
            raise Error(f"can't split the command {via!r} into words: {error}") from None
        if not words or not shutil.which(words[0]):
            raise Error(f"there is no program {(words or [''])[0]!r} to read the input with")
        return cls(Path(words[0]).name, (*words, *(flag for flag in _GENERIC if flag not in words)))

    def convert(self, data: bytes) -> bytes:
        """Raises `Refusal` with the tool's own first complaint."""
        try:
            run = subprocess.run(self.command, input=data, capture_output=True, check=False)
        except OSError as error:
            raise Refusal(self.name, error.strerror or "it can't be run") from None
        if run.returncode or not run.stdout.strip():
            said = run.stderr.decode(errors="replace").strip()
            complaint = next(iter(_COMPLAINT.findall(said) or said.splitlines()), f"exit status {run.returncode}")
            raise Refusal(self.name, printable(complaint[:300]))
        return run.stdout


class Refusal(Exception):  # noqa: N818 - becomes an Error once every tool has refused
    def __init__(self, tool: str, complaint: str) -> None:
        super().__init__(f"{tool} says: {complaint}")
        self.lacks_dialect = bool(_DIALECT_UNKNOWN.search(complaint))


def installed_tools(*, bytecode: bool) -> list[Tool]:
    """In the order to try them. jaxlib leads for bytecode, since it alone turns VHLO into StableHLO."""
    script = (sys.executable, "-P", str(Path(__file__).with_name("jaxlib_opt.py")))
    jaxlib = [Tool("jaxlib", script)] if find_spec("jaxlib") else []
    path = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    programs = (shutil.which(name, path=path) for name in (*_mlir_opts(path), "iree-opt", "torch-mlir-opt"))
    others = [Tool(Path(program).name, (program, *_GENERIC)) for program in programs if program]
    return jaxlib + others if bytecode else others + jaxlib


def _mlir_opts(path: str) -> Iterator[str]:
    """The one without a version, then the newest."""
    names = (file.name for folder in path.split(os.pathsep) if folder for file in Path(folder).glob("mlir-opt*"))
    versions = {match[0]: int(match[1] or sys.maxsize) for name in names if (match := _MLIR_OPT.fullmatch(name))}
    return iter(sorted(versions, key=lambda name: -versions[name]))


def remedy(dialect: str | None) -> str:
    """How to get a tool that reads the dialect, or else bytecode."""
    package = {None: "jaxlib", "vhlo": "jaxlib", "torch": "torch-mlir"}.get(dialect, "iree-base-compiler")
    return f"run `pip install {package}`, put an mlir-opt on PATH, or name a tool with --via 'TOOL ARGS'"
