"""The time and memory of a verdict on messages that are made to be costly."""

import time
import tracemalloc

from tests.bench.setting import installation
from tests.bench.tables import show
from tests.support import mail

HTML = b"Content-Type: text/html; charset=utf-8\n\n"
PARTS = b"Content-Type: multipart/mixed; boundary=b\n\n"
COSTLY = {
    "1,200 nested parts": b"".join(
        b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(1200)
    ),
    "100,000 headers": b"X: y\n" * 100_000 + b"\nbody",
    "50 MB on one line": b"\n" + b"word " * 10**7,
    "50 MB of short lines": b"\n" + b"a\n" * 25 * 10**6,
    "20,000 nested tags": HTML + b"<div>" * 20_000,
    "unclosed formatting": HTML + b"".join(b"<b a=%d>" % n for n in range(4000)) + b"<p>x" * 4000,
    "400 parts of HTML": PARTS + (b"--b\n" + HTML + b"<ul>" * 1000 + b"\n") * 400,
    "400 parts with long parameters": PARTS
    + (b"--b\nContent-Type: text/plain" + b';a="' * 250 + b"\n\nx\n") * 400,
    "50,000 combining marks": ("\na" + "\u0f73" * 50_000).encode(),
    "20,000 recipients": b"To: " + b'"a" <b@c>, ' * 20_000 + b"\n\nbody",
    "10,000 encoded words": b"Subject: " + b"=?utf-8?q?a?= " * 10_000 + b"\n\nbody",
}


def main():
    rows = []
    with installation() as (home, _):
        ana = home.box().fill().learn()
        for name, raw in {"an ordinary message": mail.of_kind("invoice"), **COSTLY}.items():
            start = time.process_time()
            verdict = ana.verdict(raw)
            seconds = time.process_time() - start
            tracemalloc.start()
            ana.verdict(raw)
            megabytes = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
            rows.append(
                [
                    name,
                    f"{seconds:.2f}",
                    f"{megabytes:.0f}",
                    "no" if verdict.basis == "unsorted" else "yes",
                ]
            )
    show("Costly messages", ["message", "CPU seconds", "MB", "judged"], rows)
