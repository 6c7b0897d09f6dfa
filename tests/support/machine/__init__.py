"""A throwaway copy of this Debian machine, with its own disk, network and processes. Needs root.

The scripts beside this file make it, and stand in for apt and systemd inside it.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from mailsort.meaning import files

_HERE = Path(__file__).resolve().parent
_CHECKOUT = _HERE.parents[2]
_NAMESPACES = ("--mount", "--net", "--pid", "--uts", "--ipc")
_ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
    "PYTHONPATH": str(_CHECKOUT),
}
_SECONDS = 300  # only ends a command that would hang


class Machine:
    def __init__(self, pid):
        self._pid = pid

    def path(self, absolute):
        """Where a file of the machine is seen from outside."""
        return Path(f"/proc/{self._pid}/root{absolute}")

    def shell(self, script, input=""):
        """Runs the lines in root's home. Each must succeed. Returns both kinds of output."""
        enter = ["nsenter", "--target", str(self._pid), *_NAMESPACES, "--root", "--wd"]
        done = subprocess.run(
            [*enter, "bash", "-ec", f"cd\n{script}"],
            input=input,
            env=_ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_SECONDS,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    @contextmanager
    def network(self):
        """Connections that this thread opens meanwhile go to the machine's loopback."""
        with (
            open("/proc/thread-self/ns/net") as outside,
            open(f"/proc/{self._pid}/ns/net") as inside,
        ):
            _join(inside)
            try:
                yield
            finally:
                _join(outside)

    def logs(self):
        logs = sorted(self.path("/run").glob("*.log"))
        return "\n".join(path.read_text(errors="replace")[-6000:] for path in logs)


def _join(namespace):
    """As os.setns, which Python has from 3.12."""
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextmanager
def booted():
    """`mailsort` is a command there, and runs this checkout."""
    model = files.folder(None)
    shown = {_CHECKOUT, model, Path(sys.prefix), Path(sys.base_prefix)} - {Path("/usr")}
    with tempfile.TemporaryDirectory(prefix="ms-", dir="/tmp") as scratch:
        unshare = ["unshare", *_NAMESPACES, "--fork", "--kill-child"]
        command = [*unshare, _HERE / "boot", scratch, *sorted(shown)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"ready\n"
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            machine = Machine(int(children.read_text()))
            launcher = f'#!/bin/sh\nexec {sys.executable} -P -m mailsort "$@"\n'
            machine.shell("install /dev/stdin /usr/local/bin/mailsort", input=launcher)
            # It has no network, so `init` finds the model where `demo` would have left it.
            cache = ".cache/mailsort/language-model"
            machine.shell(f"mkdir -p .cache/mailsort; [ -e {cache} ] || ln -s {model} {cache}")
            yield machine
