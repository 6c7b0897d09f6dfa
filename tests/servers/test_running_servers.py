"""Servers that are delivering mail already are wired without a restart."""

from tests.support import mail, servers


def test_a_reload_is_enough_to_start_sorting():
    with servers.running(hook=None) as stack:
        before = stack.send(mail.of_kind("invoice"))
        stack.settle()
        stack.wire("milter")
        ana = stack.home.box().fill().learn()
        stack.reload()
        stack.daemon.start()
        after = stack.send(mail.of_kind("invoice"))
        stack.settle()
        assert (ana.where(before), ana.where(after)) == (["INBOX"], ["Invoices"])
