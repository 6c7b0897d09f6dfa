"""An unprivileged user's computer: a home, a terminal, and stand-ins for the service managers."""

import os
import pty
import select
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

from tests.support.daemon import AS_USER

UID = 5001
_SECONDS = 60  # only ends a test that would hang
_STAND_IN = """\
#!/bin/sh
echo "${0##*/} $*" >> "$HOME/calls"
case "$*" in *"${FAILING:-nothing fails}"*) echo "It failed." >&2; exit 1;; esac
"""


class Computer:
    def __init__(self, home, dns_port):
        self.home, self._processes = home, []
        self.config_path = home / ".config/mailsort/config.toml"
        (home / "bin").mkdir()
        for name in ("systemctl", "launchctl"):
            (home / "bin" / name).write_text(_STAND_IN)
            (home / "bin" / name).chmod(0o755)
        os.chown(home, UID, UID)
        self.environment = {
            "HOME": str(home),
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "PYTHONPATH": str(Path(__file__).parent),
            "MAILSORT_MODEL": os.environ["MAILSORT_MODEL"],
            "TEST_DNS_PORT": str(dns_port),
            "COLUMNS": "100",
        }

    def be_a_mac(self):
        self.environment["TEST_MACOS"] = "yes"
        self.config_path = self.home / "Library/Application Support/mailsort/config.toml"

    @property
    def settings(self):
        return tomllib.loads(self.config_path.read_text())

    @property
    def calls(self):
        """To the service managers."""
        path = self.home / "calls"
        return path.read_text().splitlines() if path.exists() else []

    def start(self, command, **options):
        command = [*AS_USER.format(UID).split(), *map(str, command)]
        self._processes.append(
            subprocess.Popen(command, env=self.environment, cwd=self.home, **options)
        )
        return self._processes[-1]

    def run(self, *arguments, input=""):
        """With pipes. Returns its status, and all that it has printed."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = self.start(_mailsort(arguments), start_new_session=True, **pipes)
        said = process.communicate(input.encode(), _SECONDS)[0].decode()
        print(said)
        assert "Traceback" not in said
        return process.returncode, said

    def terminal(self, *arguments):
        ours, theirs = pty.openpty()
        # A test run that is a shell's background job ignores Ctrl-C, and would hand that on.
        command = ["env", "--default-signal=INT", "setsid", "--ctty", *_mailsort(arguments)]
        process = self.start(command, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        return Terminal(ours, process)

    def close(self):
        for process in self._processes:
            process.terminate()
            process.wait(_SECONDS)


def _mailsort(arguments):
    return [sys.executable, "-P", "-m", "mailsort", *arguments]


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor, self._process = descriptor, process
        self._shown, self._seen = b"", 0

    @property
    def screen(self):
        """On one line, however it was wrapped."""
        return " ".join(self._shown.decode(errors="replace").split())

    def wait_for(self, text):
        while (place := self.screen.find(text, self._seen)) < 0:
            assert self._read(), f"it ended without {text!r}:\n{self._shown.decode()}"
        self._seen = place + len(text)

    def answer(self, question, keys, end="\r"):
        self.wait_for(question)
        os.write(self._descriptor, (keys + end).encode())

    def end(self):
        """Returns its status."""
        while self._read():
            pass
        os.close(self._descriptor)
        print(self._shown.decode())
        assert "Traceback" not in self.screen
        return self._process.wait(_SECONDS)

    def _read(self):
        assert select.select([self._descriptor], [], [], _SECONDS)[0], self._shown.decode()
        with suppress(OSError):  # the other end is closed
            self._shown += (more := os.read(self._descriptor, 4096))
            return bool(more)
        return False
