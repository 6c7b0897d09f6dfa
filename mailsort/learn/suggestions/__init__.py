"""Propose a few folders for the lists, newsletters and notifications that pile up in INBOX."""
