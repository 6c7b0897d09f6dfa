"""Prometheus metrics. No label names a user or a folder."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, start_http_server

from mailsort.config import Listener, host_and_port
from mailsort.verdict import Verdict


class Metrics:
    def __init__(self, backlog: Callable[[], float]) -> None:
        self._registry = registry = CollectorRegistry()
        labels = ("hook", "action", "ground", "moved")  # "ground" is the verdict's basis
        self._verdicts = Counter("mailsort_verdicts", "Verdicts given", labels, registry=registry)
        self._seconds = Histogram(
            "mailsort_verdict_seconds", "Time to a verdict", registry=registry
        )
        self.commands = Counter("mailsort_commands", "Command mails taken", registry=registry)
        waiting = Gauge("mailsort_learning_backlog", "Users due for a scan", registry=registry)
        waiting.set_function(backlog)
        self.lagging = Gauge(
            "mailsort_learning_lagging", "Users whose learning fails or is late", registry=registry
        )

    def count(self, hook: str, verdict: Verdict, seconds: float) -> None:
        moved = "no" if verdict.folder == "INBOX" else "yes"
        self._verdicts.labels(hook, verdict.action, verdict.basis, moved).inc()
        self._seconds.observe(seconds)

    def serve(self, listener: Listener) -> Callable[[], None]:
        """Returns what stops it."""
        host, port = host_and_port("listen", listener.listen)
        server, _ = start_http_server(port, host, self._registry)

        def stop() -> None:
            server.shutdown()
            server.server_close()

        return stop
