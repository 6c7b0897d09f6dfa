"""The two ways in which a soak run sends mail.

Each gives a function that makes one attempt, and returns the recipients to try again.
"""

import json
import random
import smtplib
import subprocess
import sys
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from tests.support import mail, servers
from tests.support.daemon import AS_USER

_SESSION_MESSAGES = 15
_CLOSING = 421  # Postfix ends a session that has been idle for five minutes


@contextmanager
def by_smtp(stack):
    """As a mail server would: if the connection ends before the answer, it sends again."""

    def attempt(raw, to, is_broken):
        if next(attempts) % _SESSION_MESSAGES == 0 and not is_broken:
            client.close()  # a session that has lost its milter goes on without it
        try:
            if not client.sock:
                client.connect("127.0.0.1", stack.smtp_port)
                client.ehlo()
            assert not client.sendmail("kim@remote.example", to, mail.crlf(raw))
            return []
        except smtplib.SMTPServerDisconnected:
            pass
        except smtplib.SMTPSenderRefused as refusal:
            assert refusal.smtp_code == _CLOSING, refusal
        return to

    attempts = count(1)
    with closing(stack.smtp()) as client:
        yield attempt


@contextmanager
def by_pipe(stack):
    """As fetchmail would: the message is given up only once `deliver` has exited with 0."""

    def attempt(raw, to, is_broken):
        path.write_bytes(raw)
        return [address for address in to if not is_delivered(address)]

    def is_delivered(address):
        die_after = rng.uniform(0.001, 0.02) if rng.random() < 0.03 else 0
        print(json.dumps([str(path), address, die_after]), file=forker.stdin, flush=True)
        status = int(forker.stdout.readline())
        assert status in (0, 75) or (status < 0 and die_after), status
        return status == 0

    rng, path, pipe = random.Random(1), stack.root / "piped", subprocess.PIPE
    command = [
        *AS_USER.format(servers.MAIL_UID).split(),
        *(sys.executable, "-P", Path(__file__).with_name("forker.py"), stack.home.path),
    ]
    with (
        open(stack.root / "pipe.log", "w") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True) as forker,
    ):
        yield attempt
