"""The `mailsort` command parses its arguments here, and calls the subcommand's function.

This module and the parser import nothing that could be missing, so that even on a broken
installation `deliver` exits with a temporary failure, and the mail is never bounced.
"""

import importlib
import io
import logging
import os
import sqlite3
import sys
import traceback

from mailsort import logs
from mailsort.cli.parser import parse
from mailsort.errors import Problem


def main(arguments: list[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a fit must leave cores for the mail
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        options = parse(arguments)
    except SystemExit as exit_:
        return os.EX_TEMPFAIL if exit_.code and "deliver" in arguments else int(exit_.code or 0)
    logs.start(logging.INFO if options.command == "serve" else logging.WARNING)
    try:
        module, _, function = options.run.partition(":")
        return int(getattr(importlib.import_module(f"{__name__}.{module}"), function)(options) or 0)
    except (Problem, OSError, sqlite3.OperationalError) as error:
        print(f"mailsort: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        pass
    except Exception:
        traceback.print_exc()
    return os.EX_TEMPFAIL if options.command == "deliver" else 1
