"""Run the subcommands `serve`, `demo`, `init` and `doctor`.

Each imports its code only when it runs, so the daemon stays small.
"""

import sys
from argparse import Namespace

from mailsort import config
from mailsort.cli import language_model, progress


def serve(options: Namespace) -> None:
    from mailsort.daemon.serve import serve

    serve(options.config, progress.shown)


def demo(options: Namespace) -> None:
    from mailsort.demo import page, tour

    has_model = language_model.provide(None)
    if not has_model:
        print("The demo goes on without the language model.\n", file=sys.stderr)
    (page if options.page else tour).show(has_model)


def init(options: Namespace) -> None:
    from mailsort.admin.init import Choices, init

    choices = Choices(**{name: getattr(options, name) for name in Choices.__annotations__})
    notes, script = init(options.config, choices)
    print(*notes, "", sep="\n", file=sys.stderr)
    language_model.provide(config.load(options.config))  # or else the daemon fetches it
    print(script, end="")


def doctor(options: Namespace) -> int:
    from mailsort.admin.doctor import examine
    from mailsort.admin.servers.dovecot import Dovecot
    from mailsort.admin.servers.postfix import Postfix
    from mailsort.admin.site import Places, Site

    settings, failures = config.load(options.config), 0
    postfix, dovecot = Postfix.unknown(), Dovecot.unknown("2.3")
    if not settings.account or settings.lmtp or settings.milter or settings.sieve:
        folder, file = Places.of(options.config, options.postfix, options.dovecot).paths
        postfix = Postfix.read(folder) or postfix
        dovecot = Dovecot.read(file) or dovecot
    for finding in examine(Site(settings, options.config.absolute(), postfix, dovecot)):
        print(f"{finding.status:4}  {finding.what}", flush=True)
        if finding.fix:
            print(f"      {finding.fix}")
        failures += finding.status == "FAIL"
    print(f"\nFailures: {failures}." if failures else "\nAll is well.")
    return bool(failures)
