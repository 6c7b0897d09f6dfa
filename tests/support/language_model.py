"""The language model that tests and benchmarks use."""

import os

from mailsort.meaning import fetching, files


def provide():
    """That of $MAILSORT_MODEL, or else the copy in the user's cache, which is fetched once."""
    folder = files.folder(None)
    if not files.is_there(folder):
        fetching.fetch(folder)
    os.environ["MAILSORT_MODEL"] = str(folder)
