"""What all requests share."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from mailsort.config import Config, Web
from mailsort.web.contexts import Contexts


@dataclass(frozen=True)
class Site:
    config: Config
    web: Web
    wake: Callable[[str], None]  # has a worker attend to a user
    contexts: Contexts = field(default_factory=Contexts)
    mailer: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "links"))
    links_asked: dict[str, list[float]] = field(default_factory=dict)  # when, by address
