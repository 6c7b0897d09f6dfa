"""The page's process. It reads the config as a line, and ends when the daemon does.

It writes the address of each user whom it has changed, so that a worker learns from that.
"""

import logging
import os
import signal
import socket
import sys
import threading

import msgspec
import uvicorn

from mailsort import logs
from mailsort.config import Config, host_and_port
from mailsort.web import app

log = logging.getLogger(__name__)

_MOST_CONNECTIONS = 200


def _end_with_the_daemon() -> None:
    sys.stdin.buffer.read()
    os._exit(0)  # every write is a transaction or a rename


def _wake(address: str) -> None:
    os.write(1, f"{address}\n".encode())


def main() -> None:
    for ignored in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ignored, signal.SIG_IGN)
    os.nice(5)
    logs.start(logging.INFO)
    config = msgspec.json.decode(sys.stdin.buffer.readline(), type=Config)
    assert config.web
    host, port = host_and_port("listen", config.web.listen)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        sys.exit(f'ERROR web.listen = "{config.web.listen}" cannot be used: {error.strerror}.')
    log.info("the page is at %s", config.web.address)
    settings = uvicorn.Config(
        app.of(config, _wake),
        log_config=None,
        access_log=False,  # it would hold sign-in links
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        limit_concurrency=_MOST_CONNECTIONS,
    )
    threading.Thread(target=uvicorn.Server(settings).run, args=([listener],), daemon=True).start()
    _end_with_the_daemon()


if __name__ == "__main__":
    main()
