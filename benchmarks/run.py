"""Times graphstore beside its peers, whole process, in one run, and prints ratios and peak memory.

`--programs` holds the real models as NAME.mlir.zst; `--reference` runs TensorFlow's own passes.
"""

import argparse
import compileall
import fnmatch
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from inputs import Inputs
from jobs import Command, jobs

import graphstore
from graphstore import queries, transforms

SHARED = Path(__file__).resolve().parents[2] / "shared"


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    finished: bool

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" if self.finished else f"stopped at {self.seconds:.0f} s"


def measure(command: Command, timeout: float) -> Measure:
    """The memory is that of the largest process."""
    with tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        stopper = threading.Timer(timeout, os.kill, (process.pid, signal.SIGTERM))
        stopper.start()
        _, status, usage = os.wait4(process.pid, 0)
        stopper.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, -signal.SIGTERM):
            messages.seek(0)
            sys.exit(f"failed: {' '.join(map(str, command))[:300]}\n{messages.read(1000).decode(errors='replace')}")
    return Measure(time.perf_counter() - started, usage.ru_maxrss / 1024, process.returncode == 0)


def side_by_side(ours: Command, peers: Command, timeout: float, enough: float) -> tuple[Measure, Measure]:
    measured = measure(ours, timeout)
    return measured, measure(peers, min(timeout, enough * measured.seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=SHARED / "reference" / "tf-opt")
    parser.add_argument("--programs", type=Path, default=SHARED / "programs")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--only", action="append", metavar="GLOB", help="run only the jobs whose names match")
    parser.add_argument("--repeat", type=int, default=1, help="runs of each side, in turn; the fastest counts")
    parser.add_argument("--timeout", type=float, default=120, help="seconds after which a run is stopped")
    parser.add_argument("--enough", type=float, default=math.inf, help="the speed-up at which the peer is stopped")
    parser.add_argument("--inputs", type=Path, help="a folder in which to keep the inputs for later runs")
    options = parser.parse_args()

    for package in (graphstore, queries, transforms):
        compileall.compile_dir(package.__path__[0], quiet=1)
    # The reference builds itself when it is first called.
    subprocess.run([options.reference, "--list-passes"], stdout=subprocess.DEVNULL, check=True)

    print("| job | ours | peer's | speed-up | our memory | peer's |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(options.inputs or Path(folder), options.programs, options.reference)
        for name, commands in jobs(inputs, options.mlir_opt).items():
            if any(fnmatch.fnmatch(name, glob) for glob in options.only or ["*"]):
                runs = [side_by_side(*commands(), options.timeout, options.enough) for _ in range(options.repeat)]
                ours, peers = map(min, zip(*runs, strict=True))
                ratio = (
                    f"{'' if peers.finished else 'over '}{peers.seconds / ours.seconds:.2f}" if ours.finished else "-"
                )
                times = f"{ours} | {peers} | {ratio}"
                print(f"| {name} | {times} | {ours.megabytes:,.0f} MB | {peers.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
