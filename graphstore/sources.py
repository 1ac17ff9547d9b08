"""Source text: reading it, and finding a line of it again for an error."""

import codecs
import itertools
import sys
import zlib
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from graphstore.errors import Error, Place

STDIN = "-"
MOST_BYTES = 2 << 30
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_CHUNK = 1 << 26


@dataclass(frozen=True)
class Source:
    """The text of one program, as UTF-8."""

    program: str
    file: str
    data: bytes
    on_disk: bool = False

    @classmethod
    def read(cls, path: Path) -> "Source":
        if str(path) == STDIN:
            return cls("stdin", "<stdin>", _drained(sys.stdin.buffer, "the input"))
        return cls(program_name(path), _displayable(str(path)), _contents(path), path.is_file())

    @classmethod
    def of_text(cls, program: str, text: str) -> "Source":
        return cls(program, f"<{program}>", text.removeprefix("\ufeff").encode(errors="surrogatepass"))

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.data)

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            before = self.data[: error.start].decode()
            raise Error("this is not UTF-8 text", Place.at(self.file, before, len(before))) from None


def program_name(path: Path) -> str:
    return _displayable(path.name.partition(".")[0] or path.name)


def _displayable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise _too_large(str(path))
        with path.open("rb") as file:
            if path.suffix not in COMPRESSIONS:
                return _drained(file, str(path), path.stat().st_size + 1 if path.is_file() else _CHUNK)
            import pyarrow as pa

            return _drained(pa.CompressedInputStream(file, COMPRESSIONS[path.suffix]), str(path))
    except OSError as error:
        raise Error(f"can't read {path}: {error.strerror or error}") from None


def _drained(stream: BinaryIO, name: str, chunk_size: int = _CHUNK) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(chunk_size):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MOST_BYTES:
            raise _too_large(name)
    return b"".join(chunks).removeprefix(codecs.BOM_UTF8)


def _too_large(name: str) -> Error:
    return Error(f"{name} is larger than {MOST_BYTES >> 30} GiB, the most that one file can be")


def source_line(file: str, checksum: int, data: bytes | None, number: int) -> str | None:
    """A line of a program's source: from `data`, or else from the file if that is still as it was read."""
    if number < 1:
        return None
    if data is None:
        try:
            data = _contents(Path(file)) if Path(file).is_file() else b""
        except Error:
            return None
        if zlib.crc32(data) != checksum:
            return None
    line = next(itertools.islice(BytesIO(data), number - 1, None), None)
    return None if line is None else line.decode(errors="replace").rstrip("\r\n")
