"""Run the servers' programs, which an admin's PATH may lack."""

import os
import shutil
import subprocess

from mailsort.errors import Problem

_SEARCHED = f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin"
_SECONDS = 60


def find(program: str) -> str | None:
    return shutil.which(program, path=_SEARCHED)


def run(program: str, *arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [find(program) or program, *arguments],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Problem(f"{program} gave no answer in {_SECONDS} seconds.") from None


def output(program: str, *arguments: str) -> str:
    done = run(program, *arguments)
    if done.returncode:
        raise Problem(f"{program} failed: {done.stderr.strip()}. Mend that, or run this as root.")
    return done.stdout
