"""List the kinds of folder, such as inbox, junk and trash.

They are kept apart from filter.py, since storing mail must not need numpy.
"""

from typing import Literal

# all: a copy of every message, like Gmail's All Mail. copies: of some, like its Starred.
# expunged: where the server keeps deleted mail, which clients may not list.
Kind = Literal[
    "inbox", "plain", "junk", "archive", "all", "copies", "sent", "trash", "expunged", "other"
]
