"""A throwaway installation: one user's Maildir, and the real daemon with an LMTP hook."""

import smtplib
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mailsort import config as settings
from mailsort import mailbox
from mailsort.demo.invented import USER
from mailsort.errors import Problem
from mailsort.mail.message import read
from mailsort.mailbox import users

_PATIENCE_SECONDS = 60


@contextmanager
def installed(has_model: bool, has_page: bool = False) -> Iterator["Scratch"]:
    with tempfile.TemporaryDirectory(prefix="mailsort-demo-") as folder:
        yield Scratch(Path(folder), has_model, has_page)


class Scratch:
    def __init__(self, folder: Path, has_model: bool, has_page: bool) -> None:
        with (
            socket.create_server(("127.0.0.1", 0)) as spare,
            socket.create_server(("127.0.0.1", 0)) as another,
        ):
            self._port, page_port = spare.getsockname()[1], another.getsockname()[1]
        self._path, self.log = folder / "config.toml", folder / "log"
        self._path.write_text(
            f"state_dir = '{folder}/state'\nmaildir = '{folder}/mail/{{user}}'\n"
            f"[sorting]\nlanguage_model = {str(has_model).lower()}\n"
            f"[learning]\ndoveadm = []\n[lmtp]\nlisten = '127.0.0.1:{self._port}'\n"
            + (f"[web]\nlisten = '127.0.0.1:{page_port}'\n" if has_page else "")
        )
        self.config = settings.load(self._path)
        (folder / "mail" / USER).mkdir(parents=True)
        self.user = users.find(self.config, USER)
        self.mailbox = mailbox.of(self.config, self.user)

    @contextmanager
    def daemon(self) -> Iterator[subprocess.Popen[bytes]]:
        """Once it has learned the mailbox."""
        command = [sys.executable, "-P", "-m", "mailsort", "--config", str(self._path), "serve"]
        with self.log.open("wb") as file, subprocess.Popen(command, stderr=file) as process:
            try:
                self.wait(lambda: self.user.filter_path.exists() or process.poll() is not None)
                if process.poll() is not None:
                    raise Problem(f"The daemon ended early:\n{self.log.read_text()}")
                yield process
            finally:
                process.terminate()
                process.wait()  # after Ctrl-C, Popen would not

    def put(self, folder: str, raw: bytes, arrived: float, is_read: bool = True) -> None:
        self.mailbox.append(self.mailbox.create(folder), [raw], read=is_read, arrived=arrived)

    def deliver(self, raw: bytes) -> None:
        with smtplib.LMTP("127.0.0.1", self._port, "localhost") as client:
            client.sendmail(read(raw).sender, [USER], raw.replace(b"\n", b"\r\n"))

    def wait(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                raise Problem(f"The daemon did not get ready:\n{self.log.read_text()}")
            time.sleep(0.05)
