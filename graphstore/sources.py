"""Source text: reading it, and finding a line of it again for an error."""

import codecs
import itertools
import sys
import zlib
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from graphstore.errors import Error, Place

STDIN = "-"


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
            return cls("stdin", "<stdin>", sys.stdin.buffer.read().removeprefix(codecs.BOM_UTF8))
        return cls(path.name.partition(".")[0] or path.name, str(path), _contents(path), path.is_file())

    @classmethod
    def of_text(cls, program: str, text: str) -> "Source":
        return cls(program, f"<{program}>", text.encode(errors="surrogatepass").removeprefix(codecs.BOM_UTF8))

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.data)

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            before = self.data[: error.start].decode()
            place = Place.at(self.file, before, len(before))
            raise Error("this is not UTF-8 text", place) from None


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise Error(f"can't read {path}: {error.strerror}") from None


def source_line(file: str, checksum: int, data: bytes | None, number: int) -> str | None:
    """A line of a program's source: from `data`, or else from the file if that is still as it was read."""
    if data is None:
        try:
            data = _contents(Path(file)) if Path(file).is_file() else b""
        except Error:
            return None
        if zlib.crc32(data) != checksum:
            return None
    line = next(itertools.islice(BytesIO(data), number - 1, None), None)
    return None if line is None else line.decode().rstrip("\r\n")
