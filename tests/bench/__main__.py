"""`python -m tests.bench [NAME...]` runs the named benchmarks, or all of them."""

import compileall
import importlib
import os
import sys
import time
import traceback

import mailsort

NAMES = (
    "scale",  # first, so that too small a disk shows at once
    "loop",
    "meaning",
    "quality",
    "keywords",
    "profiles",
    "suggest",
    "delivery",
    "speed",
    "throughput",
    "page",
    "waits",
    "evaluate",
    "limits",
    "imap",
    "first_sync",
)
ON_REQUEST = ("prior", "meaning_weights")  # they rewrite the shipped weights


def has_run(name):
    """One that fails does not cost the others' hour."""
    start = time.monotonic()
    try:
        importlib.import_module(f"tests.bench.{name}").main()
    except Exception:
        traceback.print_exc()
        return False
    print(f"{name} took {time.monotonic() - start:.0f} s.", file=sys.stderr)
    return True


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if unknown := set(sys.argv[1:]) - {*NAMES, *ON_REQUEST}:
        sys.exit(
            f"No benchmark is called {unknown.pop()}. There are: {', '.join(NAMES + ON_REQUEST)}."
        )
    from tests.support import language_model  # which imports numpy

    language_model.provide()
    compileall.compile_dir(mailsort.__path__[0], quiet=1)  # as an install does
    if failed := [name for name in sys.argv[1:] or NAMES if not has_run(name)]:
        sys.exit(f"These failed: {', '.join(failed)}.")
