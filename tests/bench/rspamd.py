"""Debian's rspamd as a milter, with its Bayes classifier in Redis and no other check.

Bayes knows two classes, so it is taught the largest folder as ham and all other mail as spam. It
only adds a header: no Sieve script files by it.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache

from tests.bench import peers
from tests.support import mail, servers
from tests.support.daemon import free_port
from tests.support.home import wait_until

PROGRAMS = ("rspamd", "rspamc", "redis-server")
_USER = "_rspamd"

# Debian's own options, logging and classifier, without its rules, maps and other modules. The proxy
# scans by itself, which saves the hop to a second worker.
_CONFIG = """\
options {{
  .include "$CONFDIR/options.inc"
  .include(priority=10) "{root}/options.inc"
}}
logging {{
  type = "file";
  filename = "{root}/rspamd.log";
  .include "$CONFDIR/logging.inc"
}}
.include "$CONFDIR/statistic.conf"
group "statistics" {{
  .include "$CONFDIR/scores.d/statistics_group.conf"
}}
actions {{ reject = 15; }}
redis {{ servers = "127.0.0.1:{redis}"; }}
modules {{ path = "$PLUGINSDIR/milter_headers.lua"; }}
milter_headers {{
  use = ["x-spamd-result"];
  skip_local = false;
}}
worker "controller" {{
  bind_socket = "127.0.0.1:{controller}";
  .include "$CONFDIR/worker-controller.inc"
}}
worker "rspamd_proxy" {{
  bind_socket = "{milter} mode=0666";
  milter = yes;
  count = {cores};
  upstream "local" {{
    default = yes;
    self_scan = yes;
  }}
}}
"""
_OPTIONS = """\
filters = "";
explicit_modules = [];
dns {{ nameserver = "127.0.0.1"; }}
hs_cache_dir = "{patterns}";
"""


def has_classified(raw):
    result = str(mail.parsed(raw).get("X-Spamd-Result"))
    return "BAYES_HAM" in result or "BAYES_SPAM" in result


@cache
def _patterns():
    """The folder for rspamd's compiled URL patterns. Only its first start has to make them."""
    folder = tempfile.TemporaryDirectory(prefix="mailsort-bench-")
    shutil.chown(folder.name, _USER)
    return folder


@contextmanager
def _process(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def _teach(client, filed):
    ham, *others = sorted((paths for _, paths in peers.by_folder(filed)), key=len, reverse=True)
    peers.run(*client, "learn_ham", *ham)  # it refuses duplicates and very short messages
    peers.run(*client, "learn_spam", *(path for paths in others for path in paths))


@contextmanager
def serving(stack, filed):
    """Trained on `filed`, and named in the settings of a Postfix that is yet to start."""
    links = servers.shell("ip", "-brief", "link", "show", "up").splitlines()
    assert [link.split()[0] for link in links] == ["lo"], "rspamd must have no network"
    root, sockets = stack.root / "rspamd", stack.root / "queue/rspamd"
    for folder in (root, sockets):
        folder.mkdir()
        shutil.chown(folder, _USER)
    redis, controller, config = free_port(), free_port(), root / "rspamd.conf"
    (root / "options.inc").write_text(_OPTIONS.format(patterns=_patterns().name))
    config.write_text(
        _CONFIG.format(
            root=root,
            redis=redis,
            controller=controller,
            milter=sockets / "milter.sock",
            cores=len(os.sched_getaffinity(0)),
        )
    )
    stack.postconf("-e", "smtpd_milters = unix:rspamd/milter.sock")
    folders = [f"--var={name}={root}" for name in ("DBDIR", "RUNDIR", "LOCAL_CONFDIR")]
    client = ("rspamc", "--connect", f"127.0.0.1:{controller}")
    with (
        _process("redis-server", "--bind", "127.0.0.1", "--port", redis, "--dir", root),
        _process("rspamd", "--no-fork", "-u", _USER, "-g", _USER, "-c", config, *folders),
    ):
        wait_until((sockets / "milter.sock").exists, 180)
        wait_until(lambda: "BAYES_HAM" in peers.run(*client, "stat"))
        _teach(client, filed)
        yield
