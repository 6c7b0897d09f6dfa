"""Measure mailsort on a mailbox that is already filed."""
