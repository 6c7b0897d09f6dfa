"""`mailsort deliver` sorts and stores one message from standard input.

It has a module of its own so that it imports as little as it can.
"""

import os
import sys
from argparse import Namespace

from mailsort import config
from mailsort.hooks import pipe
from mailsort.mailbox.protocol import UnknownUser

_NULL_SENDERS = ("<>", "MAILER-DAEMON")  # the second is how Postfix's pipe(8) writes it


def deliver(options: Namespace) -> int:
    sender = "" if options.sender in _NULL_SENDERS else options.sender
    try:
        pipe.deliver(config.load(options.config), options.user, sys.stdin.buffer, sender)
    except UnknownUser as error:
        print(f"mailsort: {error}", file=sys.stderr)
        return os.EX_NOUSER
    return os.EX_OK
