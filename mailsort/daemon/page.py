"""Run the web page in a process of its own, and restart it if it stops.

Its failure never delays mail.
"""

import asyncio
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

import msgspec

from mailsort.config import Config

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5  # for a config that has been reloaded
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1, 300


async def keep_running(config: Callable[[], Config], on_change: Callable[[str], None]) -> None:
    wait = _FIRST_WAIT_SECONDS
    while True:
        current = config()
        serving = asyncio.create_task(_serve(current, on_change, wait))
        try:
            while config() == current and not serving.done():
                await asyncio.wait([serving], timeout=_LOOK_SECONDS)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS) if config() == current else _FIRST_WAIT_SECONDS


async def _serve(config: Config, on_change: Callable[[str], None], wait: float) -> None:
    """Returns `wait` seconds after the process has ended by itself."""
    if not config.web:
        await asyncio.Event().wait()
    try:
        await _run(config, on_change)
    except OSError as error:
        log.error("the page cannot be started: %s", error)
    log.error("the page has stopped, and starts again in %d s", wait)
    await asyncio.sleep(wait)


async def _run(config: Config, on_change: Callable[[str], None]) -> None:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "mailsort.web", stdin=pipe, stdout=pipe
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(msgspec.json.encode(config) + b"\n")
        async for line in process.stdout:
            on_change(line.decode().strip())
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
