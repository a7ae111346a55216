"""A cursor over a file's contents as UTF-8 text, whatever its compression or encoding, Parquet included."""

import codecs
import itertools
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash
import zstandard

from llmtel.ingest.files.log_files import LogFile
from llmtel.ingest.files.positions import HEAD_BYTES

MAX_EXPANSION = 500
"""The most decompressed bytes allowed per compressed byte, once a file has given `EXPANSION_GRACE_BYTES`."""
EXPANSION_GRACE_BYTES = 64 * 2**20
_BLOCK_BYTES = 2**20
BEFORE_BYTES = 2 * 2**20
_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


class UnreadableFile(Exception):
    """The rest of the file cannot be read. The message is the reason, and quotes none of the file."""


class TruncatedFile(UnreadableFile):
    """The file ends in the middle of something, so it may still be growing."""

    def __init__(self, hint: str = "") -> None:
        super().__init__(f"The file ends in the middle of a record. {hint}".rstrip())


class Cursor:
    """Buffers a file's contents, and hashes what is taken, so a later run can check that it is unchanged."""

    def __init__(self, raw: BinaryIO, file: LogFile) -> None:
        size, encoding = file.size, file.options.encoding
        self.encoding = encoding
        self.buffer = b""
        self.offset = 0
        self.line = 1
        self.before = b""
        self.columns: tuple[str, ...] = ()
        """The names in the last header that was taken, where a table has more than one."""
        self.is_at_end = False
        """Whether the buffer holds all that is left of the file."""
        self.failure: UnreadableFile | None = None
        """The error that ended the contents early, if any."""
        self._digest = xxhash.xxh3_128()
        self._blocks = _contents(raw, size, encoding)
        self.fill(HEAD_BYTES)
        self.head = self.buffer[:HEAD_BYTES]
        at = raw.tell()
        raw.seek(0)
        self.is_plain = encoding is None and self.head.startswith(raw.read(min(size, 4096)))
        """Whether the contents seem to be the file's own bytes, so that a worker can seek to an offset."""
        raw.seek(at)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()

    def fill(self, size: int) -> None:
        blocks, length = [self.buffer], len(self.buffer)
        try:
            while length < size and not self.is_at_end:
                blocks.append(next(self._blocks))
                length += len(blocks[-1])
        except StopIteration:
            self.is_at_end = True
        except UnreadableFile as failure:
            self.is_at_end, self.failure = True, failure
        self.buffer = b"".join(blocks)

    def take(self, size: int, line_breaks: int | None = None) -> bytes:
        taken, self.buffer = self.buffer[:size], self.buffer[size:]
        self._digest.update(taken)
        self.offset += len(taken)
        self.line += taken.count(b"\n") if line_breaks is None else line_breaks
        self.before = (self.before + taken[-BEFORE_BYTES:])[-BEFORE_BYTES:]
        return taken

    def move_to(self, offset: int) -> bool:
        """Skip forward to an offset. Return False if the contents end before it."""
        while self.offset < offset:
            self.fill(min(offset - self.offset, 8 * _BLOCK_BYTES))
            if not self.take(offset - self.offset):
                return False
        return True


def _contents(raw: BinaryIO, size: int, encoding: str | None) -> Iterator[bytes]:
    raw.seek(0)
    magic = raw.read(4)
    raw.seek(0)
    if magic == b"PAR1":
        return _parquet_as_json_lines(raw)
    if magic.startswith(b"\x1f\x8b"):
        blocks = _decompressed(_blocks(raw, size, 2**15), lambda: zlib.decompressobj(wbits=31))
    elif magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":
        blocks = _decompressed(_blocks(raw, size, 2**11), zstandard.ZstdDecompressor().decompressobj)
    else:
        blocks = _blocks(raw, size, _BLOCK_BYTES)
    return _as_utf8(filter(None, blocks), encoding)


def _blocks(raw: BinaryIO, size: int, block_bytes: int) -> Iterator[bytes]:
    """Stop after `size` bytes, because otherwise a file that grows quickly would never end."""
    while size > 0 and (block := raw.read(min(size, block_bytes))):
        size -= len(block)
        yield block


def _decompressed(blocks: Iterator[bytes], start: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress gzip or zstd. The caller passes small blocks, so that none can expand beyond 64 MB."""
    member, consumed, produced = start(), 0, 0
    for block in blocks:
        consumed += len(block)
        while block:
            if member.eof:  # Compressed files may be concatenated, with padding between them.
                if not (block := block.lstrip(b"\0")):
                    break
                member = start()
            try:
                data = member.decompress(block)
            except (zlib.error, zstandard.ZstdError):
                raise UnreadableFile("The compressed data is damaged. Fetch the file again.") from None
            produced += len(data)
            if produced > max(EXPANSION_GRACE_BYTES, consumed * MAX_EXPANSION):
                raise UnreadableFile(
                    f"The file expands more than {MAX_EXPANSION} times. If it is a log, decompress it first."
                )
            yield data
            block = member.unused_data if member.eof else b""
    if not member.eof:
        raise TruncatedFile


def _as_utf8(blocks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    first = next(blocks, b"")
    blocks = itertools.chain([first.removeprefix(codecs.BOM_UTF8)], blocks)
    if (encoding := _encoding_of(first) or encoding) not in (None, "utf-8", "utf-8-sig"):
        decoder = codecs.getincrementaldecoder(str(encoding))(errors="replace")
        blocks = (decoder.decode(block).encode(errors="replace") for block in blocks)
    has_old_mac_lines = b"\n" not in first and b"\r" in first[:-4]
    try:
        for block in blocks:
            yield block.replace(b"\r", b"\n") if has_old_mac_lines else block
    except UnicodeError:
        raise UnreadableFile("The text is not in the encoding that its source names.") from None


def _encoding_of(head: bytes) -> str | None:
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = "".join("x" if byte else "0" for byte in head[:4])
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros)


def _parquet_as_json_lines(raw: BinaryIO) -> Iterator[bytes]:
    """Write each row as one line of JSON, so that a row's number serves as its line number."""
    raw.seek(-4, 2)
    if raw.read(4) != b"PAR1":
        raise TruncatedFile
    try:
        for batch in pq.ParquetFile(raw, buffer_size=2**20, pre_buffer=False).iter_batches(1000):
            names, columns = batch.schema.names, [_parquet_values(column) for column in batch.columns]
            yield _ENCODER.encode_lines(
                {name: value for name, value in zip(names, row, strict=True) if value is not None}
                for row in zip(*columns, strict=True)
            )
    except (pa.ArrowException, ValueError, TypeError, OverflowError, KeyError, OSError) as error:
        # Arrow reports damage as a plain OSError without an errno. Other OSErrors are real I/O failures.
        if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
            raise
        raise UnreadableFile("The Parquet data is damaged, or of a type that has no form in JSON.") from None


def _parquet_values(column: pa.Array) -> list[Any]:
    kind = column.type
    if pa.types.is_timestamp(kind):
        # Times become text, as Python's datetime ends at the year 9999. Arrow holds zoned times in UTC.
        text = column.cast(pa.timestamp(kind.unit)).cast(pa.string())
        column = pc.binary_join_element_wise(text, "Z", "") if kind.tz else text
    elif pa.types.is_duration(kind):
        column = pc.divide(
            column.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6
        )
    elif pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return [(value and value.decode(errors="backslashreplace")) or None for value in column.to_pylist()]
    return list(column.to_pylist(maps_as_pydicts="lossy"))
