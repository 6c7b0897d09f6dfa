"""Start a worker process, give it a job over a pipe, and wait for its answer.

The daemon writes the job as one line. The worker writes empty lines as a heartbeat while it
computes, and then its answer. One that falls silent or never ends is killed, which loses nothing.
"""

import asyncio
import sys
import time
from contextlib import suppress

import msgspec

from mailsort.config import Config

_STALLS_IN_A_JOB = 12  # a job that keeps computing may take this many times the limit on silence
_EXIT_SECONDS = 2  # a process that waits for a lost disk cannot even be killed


class Job(msgspec.Struct, frozen=True):
    config: Config
    address: str
    started: float  # a ledger that has never sorted takes mail from then on as new
    last_failure: str = ""


class Answer(msgspec.Struct, frozen=True):
    again: float | None = None  # seconds until the user is due again
    is_urgent: bool = False
    failure: str = ""
    seconds: float = 0.0  # that the job took, without the start of its process


class Lost(Exception):
    """The worker gave no answer, and is gone."""


class Worker:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self.heard = time.monotonic()

    async def start(self) -> asyncio.subprocess.Process:
        if not self._process or self._process.returncode is not None:
            pipe, module = asyncio.subprocess.PIPE, "mailsort.daemon.worker"
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", module, stdin=pipe, stdout=pipe
            )
        return self._process

    async def do(self, job: Job, patience: float) -> Answer:
        """`patience` is the seconds of silence that it may keep. Raises Lost."""
        try:
            async with asyncio.timeout(patience * _STALLS_IN_A_JOB) as whole:
                return await self._ask(job, patience)
        except TimeoutError:
            if whole.expired():
                why = f"its worker had not finished after {patience * _STALLS_IN_A_JOB:g} s"
            else:
                why = f"its worker did nothing for {patience:g} s"
        except (OSError, ValueError, msgspec.DecodeError) as error:
            why = str(error)
        await self.stop()
        raise Lost(why)

    async def _ask(self, job: Job, patience: float) -> Answer:
        self.heard = time.monotonic()
        process = await self.start()
        assert process.stdin and process.stdout
        process.stdin.write(msgspec.json.encode(job) + b"\n")
        while True:
            async with asyncio.timeout(patience):
                if not (line := await process.stdout.readline()):
                    raise ChildProcessError(f"its worker ended with status {await process.wait()}")
            self.heard = time.monotonic()
            if line.strip():
                return msgspec.json.decode(line, type=Answer)

    async def stop(self) -> None:
        if process := self._process:
            with suppress(ProcessLookupError):
                process.kill()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _EXIT_SECONDS)
            self._process = None
