"""Bytes to a message: its text, its identity and its terms. No I/O."""
