"""Compressed, damaged and encrypted mail files."""

import bz2
import gzip
import lzma
import random
import sys
import tracemalloc

import cramjam
import pytest

from mailsort import limits
from mailsort.mailbox.maildir import compression
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state.ledger import opened
from tests.support import mail

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ENCRYPTED = b"CRYPTED\x03\x07\x02" + bytes(range(256))


def dovecot_lz4(raw):
    size = 2**16
    parts = [b"Dovecot-LZ4\x0d\x2a\x9b\xc5", size.to_bytes(4)]
    for start in range(0, len(raw), size):
        block = bytes(cramjam.lz4.compress_block(raw[start : start + size], store_size=False))
        parts += [len(block).to_bytes(4), block]
    return b"".join(parts)


def quick_xz(raw):
    return lzma.compress(raw, preset=0)


each_format = pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, quick_xz, zstd.compress, dovecot_lz4],
    ids=["gzip", "bz2", "xz", "zstd", "lz4"],
)


def pack_all(box, pack):
    for _, entry in box.files():
        entry.path.write_bytes(pack(entry.path.read_bytes()))


@each_format
def test_compressed_mail_is_learned_evaluated_and_forwarded(home, sink, pack):
    ana = home.box().fill()
    pack_all(ana, pack)
    assert all(filed.message.subject for filed in ana.as_evaluated())
    ana.learn().tell("forward Invoices: books@remote.example")
    raw = mail.of_kind("invoice") + (b"-" * 70 + b"\n") * 3_000
    sorted_but_not_yet_seen(ana, raw, pack)
    ana.learn()
    [sent] = sink.mail
    assert sent.content.endswith(mail.crlf(raw))


def sorted_but_not_yet_seen(box, raw, pack):
    with opened(box.user):  # so the delivery cannot forward it at once
        path = box.file(box.deliver(raw))
        path.write_bytes(pack(path.read_bytes()))


@each_format
def test_a_small_file_cannot_fill_the_memory(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(compression, "MOST_BYTES", 3 * 2**20)
    (path := tmp_path / "bomb").write_bytes(pack(bytes(32 * 2**20)))
    tracemalloc.start()
    try:
        assert maildir.read(path) == bytes(limits.READ_BYTES)
        with pytest.raises(maildir.UnreadableFile, match="over 3 MiB"):
            sum(map(len, maildir.pieces(path)))
        assert tracemalloc.get_traced_memory()[1] < 16 * 2**20
    finally:
        tracemalloc.stop()


@each_format
def test_a_damaged_file_says_so(tmp_path, pack):
    packed = pack(mail.of_kind("invoice"))
    for damaged in (packed[:-20], packed[:23] + b"\xff" * (len(packed) - 23)):
        (path := tmp_path / "file").write_bytes(damaged)
        with pytest.raises(maildir.UnreadableFile, match="damaged"):
            maildir.read(path)


def test_unreadable_files_teach_nothing_and_are_reported_once(ana, caplog):
    files = [ENCRYPTED, ENCRYPTED + b"2", zstd.compress(mail.of_kind("travel"))[:-9]]
    for raw in files:
        ana.put("Invoices", raw)
    ana.learn().learn()
    assert [ana.labels(raw) for raw in files] == [{}, {}, {}]
    [line] = caplog.messages
    assert "3 new file" in line and "mail_crypt" in line


def test_damage_that_only_a_forward_reaches_does_not_stop_learning(ana, sink, caplog):
    ana.tell("forward Invoices: books@remote.example")
    raw = mail.of_kind("invoice") + b"\n" + random.Random(1).randbytes(2**21).hex().encode()
    sorted_but_not_yet_seen(ana, raw, lambda stored: zstd.compress(stored)[:-9])
    ana.learn()
    assert not sink.mail and "is not forwarded" in caplog.text
