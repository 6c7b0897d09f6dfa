"""mailsort sorts each user's incoming mail into that user's own folders."""

__version__ = "0.3.0"
