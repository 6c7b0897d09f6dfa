"""Take a copy of a message that is to be forwarded, from sieve/mailsort-hand-socket.

The forward then survives the message's deletion. If the copy is refused or cut short, none of it
is kept, and the message is forwarded from the mailbox.
"""

import asyncio
from tempfile import TemporaryFile

from mailsort.errors import Problem
from mailsort.hooks import peers
from mailsort.hooks.service import Service
from mailsort.mailbox import users
from mailsort.state import files, spool

GREETING = b"HAND "  # then the size, a space, the login, a line end, and the message
_MOST_WAITING_BYTES = 256 * 2**20  # for one user, so that none can fill the disk


async def take(service: Service, reader: asyncio.StreamReader, uid: int | None) -> None:
    """Raises Problem, OSError, EOFError or ValueError."""
    size, _, login = (await reader.readline()).decode().strip().partition(" ")
    if uid is None:
        user = await service.run(users.by_login, service.config, login)
    else:
        user = await service.run(peers.own_user, service.config, uid, login)
    left, queue = int(size), spool.handed(user)
    if left + sum(path.stat().st_size for path in queue.waiting()) > _MOST_WAITING_BYTES:
        raise Problem(f"{user.address} has too much mail waiting to be forwarded.")
    with TemporaryFile(dir=user.state) as copy:
        while left > 0:
            left -= copy.write(await reader.readexactly(min(left, 2**18)))
        copy.seek(0)
        await service.run(queue.put, files.chunks(copy))
