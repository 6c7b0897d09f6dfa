"""The commands about the installation. Each imports its own part, so the daemon stays small."""

import sys
from argparse import Namespace

from mailsort import config


def serve(options: Namespace) -> None:
    from mailsort.daemon.serve import serve

    serve(options.config)


def demo(_: Namespace) -> None:
    from mailsort.demo import demo

    demo()


def init(options: Namespace) -> None:
    from mailsort.admin.init import Choices, init

    choices = Choices(**{name: getattr(options, name) for name in Choices.__annotations__})
    notes, script = init(options.config, choices)
    print(*notes, "", sep="\n", file=sys.stderr)
    print(script, end="")


def doctor(options: Namespace) -> int:
    from mailsort.admin.doctor import examine
    from mailsort.admin.servers import Dovecot, Postfix
    from mailsort.admin.site import Site

    settings, failures = config.load(options.config), 0
    servers = Postfix.read(options.postfix), Dovecot.read(options.dovecot)
    for finding in examine(Site(settings, options.config.absolute(), *servers)):
        print(f"{finding.status:4}  {finding.what}" + f"\n      {finding.fix}" * bool(finding.fix))
        failures += finding.status == "FAIL"
    print(f"\nFailures: {failures}." if failures else "\nAll is well.")
    return bool(failures)
