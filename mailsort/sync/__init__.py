"""Bring a user's ledger up to date with their mailbox."""
