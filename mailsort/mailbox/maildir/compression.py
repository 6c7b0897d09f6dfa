"""Mail files as Dovecot's plugins write them. Only a file's first bytes say how it is packed.

Each library is imported when a file needs it, so delivery pays for none of them.
"""

import io
import re
import sys
from collections.abc import Callable, Iterator

MOST_BYTES = 256 * 2**20  # a small file can unpack to any size

_PIECE_BYTES = 2**20
_LZ4_MAGIC = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_LZ4_MOST_CHUNK_BYTES = 2**20  # Dovecot reads no larger one
_ENCRYPTED_MAGIC = b"CRYPTED\x03\x07"


class Undecodable(Exception):
    """Reading the file again will not help. The text completes "The file is ..."."""


def unpack(file: io.BufferedReader, size: int | None) -> Iterator[bytes]:
    """The first `size` bytes of what a file holds, or all of it, in pieces."""
    start = file.peek(len(_LZ4_MAGIC))
    if start.startswith(_ENCRYPTED_MAGIC):
        raise Undecodable("encrypted by Dovecot's mail_crypt, which mailsort cannot read")
    for name, magic, reader in _FORMATS:
        if magic.match(start):
            return _unpacked(name, reader(file), size)
    return _pieces(file) if size is None else iter([file.read(size)])


def _unpacked(name: str, pieces: Iterator[bytes], size: int | None) -> Iterator[bytes]:
    left = MOST_BYTES + 1 if size is None else size
    try:
        while left > 0 and (piece := next(pieces, b"")):
            yield piece[:left]
            left -= len(piece)
    except ImportError as error:
        raise OSError(f"{name} cannot be read: {error}. Install mailsort again.") from error
    except Exception as error:  # each library has its own, and some use an OSError with no errno
        if isinstance(error, OSError) and error.errno:
            raise
        raise Undecodable(f"compressed with {name}, and damaged: {error}") from error
    if size is None and left <= 0:
        raise Undecodable(f"compressed with {name}, and holds over {MOST_BYTES // 2**20} MiB")


def _pieces(stream: io.BufferedIOBase) -> Iterator[bytes]:
    while piece := stream.read(_PIECE_BYTES):
        yield piece


def _gzip(file: io.BufferedReader) -> Iterator[bytes]:
    import gzip

    with gzip.open(file) as stream:
        yield from _pieces(stream)


def _bz2(file: io.BufferedReader) -> Iterator[bytes]:
    import bz2

    with bz2.open(file) as stream:
        yield from _pieces(stream)


def _xz(file: io.BufferedReader) -> Iterator[bytes]:
    import lzma

    with lzma.open(file) as stream:
        yield from _pieces(stream)


def _zstd(file: io.BufferedReader) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    with zstd.open(file) as stream:
        yield from _pieces(stream)


def _lz4(file: io.BufferedReader) -> Iterator[bytes]:
    """Dovecot's own framing: the magic, the size of a chunk, then each block after its length."""
    from cramjam import lz4

    file.seek(len(_LZ4_MAGIC))
    chunk_bytes = int.from_bytes(_exactly(file, 4))
    if chunk_bytes > _LZ4_MOST_CHUNK_BYTES:
        raise ValueError("its chunks are too large")
    chunk = bytearray(chunk_bytes)
    while file.peek(1):
        length = int.from_bytes(_exactly(file, 4))
        if length > 2 * _LZ4_MOST_CHUNK_BYTES:
            raise ValueError("a block is too large")
        filled = lz4.decompress_block_into(_exactly(file, length), chunk, output_len=chunk_bytes)
        yield bytes(chunk[:filled])


def _exactly(file: io.BufferedReader, count: int) -> bytes:
    data = file.read(count)
    if len(data) < count:
        raise EOFError("it is cut short")
    return data


_Reader = Callable[[io.BufferedReader], Iterator[bytes]]
_FORMATS: tuple[tuple[str, re.Pattern[bytes], _Reader], ...] = (
    ("gzip", re.compile(rb"\x1f\x8b"), _gzip),
    ("bz2", re.compile(rb"BZh[1-9]1AY&SY"), _bz2),
    ("xz", re.compile(rb"\xfd7zXZ\x00"), _xz),
    ("zstd", re.compile(rb"\x28\xb5\x2f\xfd"), _zstd),
    ("lz4", re.compile(re.escape(_LZ4_MAGIC)), _lz4),
)
