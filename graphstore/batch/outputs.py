"""Where each input's output goes."""

import os
from collections.abc import Sequence
from pathlib import Path

from graphstore.engine.storefile import is_kuzu_file
from graphstore.errors import Error
from graphstore.inputs.files import files_in
from graphstore.sources import COMPRESSIONS, STDIN


def planned_outputs(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """By input. Files keep their paths below the folder that holds them all, so that no two meet."""
    if any(str(path) == STDIN for path in paths):
        raise Error("standard input has no name to write to in a folder; use -o")
    inputs = {_absolute(file): file for file in files_in(paths)}
    homes = [_absolute(path) if path.is_dir() else _absolute(path).parent for path in paths]
    root, output_root = Path(os.path.commonpath(homes)), _absolute(folder)
    if output_root != root and output_root.is_relative_to(root) and any(path.is_dir() for path in paths):
        # What an earlier run wrote is no input.
        inputs = {place: file for place, file in inputs.items() if not place.is_relative_to(output_root)}

    originals = {place.resolve() for place in inputs}
    taken: dict[str, Path] = {}
    outputs = {}
    for place, file in inputs.items():
        name = place.with_suffix("") if place.suffix in COMPRESSIONS else place
        output = folder / (name.with_suffix(".mlir") if name.suffix == ".mlirbc" else name).relative_to(root)
        # Some file systems ignore case.
        if (other := taken.setdefault(str(output).casefold(), file)) != file:
            raise Error(f"{other} and {file} would both be written to {output}")
        if output.resolve() in originals or is_kuzu_file(output):
            raise Error(f"the output for {file} would overwrite {output}; choose another folder")
        outputs[file] = output
    return outputs


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
