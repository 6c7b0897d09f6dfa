"""Python runs this in each process of a Computer. It can look up no name, and may act as macOS."""

import ctypes
import os
import select
import selectors
import socket
import sys
import sysconfig
import types


def _only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")


def _no_proc(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc"):
        raise FileNotFoundError(arguments[0])


class _Library(ctypes.CDLL):
    def __getitem__(self, name):
        if name == "statx" or name.startswith("inotify"):
            raise AttributeError(name)
        return super().__getitem__(name)


_LINUX_ONLY = {
    os: "fdatasync posix_fadvise posix_fallocate pipe2 getxattr setxattr listxattr memfd_create"
    " eventfd pidfd_open sched_getaffinity sched_setaffinity getresuid setresuid O_TMPFILE O_PATH"
    " O_NOATIME O_DIRECT splice copy_file_range getrandom waitid",
    socket: "SO_PEERCRED TCP_QUICKACK TCP_KEEPIDLE TCP_USER_TIMEOUT TCP_CORK SOCK_CLOEXEC",
    select: "epoll",
}


def _be_macos():
    sysconfig.get_config_vars()  # while it can still find them
    sys.platform, ctypes.CDLL = "darwin", _Library
    selectors.DefaultSelector = selectors.PollSelector
    sys.modules["_scproxy"] = types.SimpleNamespace(_get_proxy_settings=dict, _get_proxies=dict)
    for module, names in _LINUX_ONLY.items():
        for name in names.split():
            vars(module).pop(name, None)
    os.process_cpu_count = os.cpu_count  # as Python defines it without sched_getaffinity
    sys.addaudithook(_no_proc)


sys.addaudithook(_only_loopback)
if port := os.environ.get("TEST_DNS_PORT"):
    import dns.resolver

    dns.resolver.default_resolver = resolver = dns.resolver.Resolver(configure=False)
    resolver.nameservers, resolver.port = ["127.0.0.1"], int(port)
if os.environ.get("TEST_MACOS"):
    _be_macos()
