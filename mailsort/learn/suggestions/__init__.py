"""Propose a few folders for the streams that pile up in INBOX."""
