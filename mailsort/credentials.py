"""Passwords, tokens and trusted certificates. Each is read when it is needed, and never kept.

No error's text holds a secret.
"""

import ssl
import subprocess
from functools import lru_cache
from pathlib import Path

from mailsort.config import Credentials, Program
from mailsort.errors import Problem

_PROGRAM_SECONDS = 30


def secret(credentials: Credentials) -> str:
    """The first line of the file, or of what the program prints."""
    if source := credentials.password_file:
        try:
            text = Path(source).read_text("utf-8-sig")
        except FileNotFoundError:
            raise Problem(f"{source}: no such file. Save the password there.") from None
        except OSError as error:
            raise Problem(f"{source}: {error.strerror}. Let this user read the password.") from None
        except UnicodeDecodeError:
            raise Problem(f"{source} is not UTF-8. Save it as UTF-8.") from None
    else:
        source = "token_command" if credentials.token_command else "password_command"
        text = _output(source, credentials.token_command or credentials.password_command)
    if not (line := text.partition("\n")[0]):
        raise Problem(f"The first line from {source} is empty. The secret must be on it.")
    return line


def _output(key: str, program: Program) -> str:
    advice = "Run it by hand to see why."
    try:
        done = subprocess.run(
            program,
            shell=isinstance(program, str),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PROGRAM_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Problem(f"{key} gave no answer in {_PROGRAM_SECONDS} seconds. {advice}") from None
    except OSError as error:
        raise Problem(f"{key} cannot be run: {error.strerror}. Correct it.") from None
    if done.returncode:
        raise Problem(f"{key} ended with status {done.returncode}. {advice}")
    return done.stdout


def xoauth2(login: str, token: str) -> str:
    """The first answer. After a refusal, the server says why and waits for an empty one."""
    return f"user={login}\1auth=Bearer {token}\1\1"


@lru_cache(maxsize=8)
def tls_context(ca_file: str) -> ssl.SSLContext:
    """It checks the certificate and the host's name: against `ca_file`, or the system's roots."""
    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        raise Problem(f"ca_file {ca_file} cannot be used: {error}. Name a PEM file.") from None
