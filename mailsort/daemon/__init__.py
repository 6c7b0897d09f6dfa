"""The daemon: hooks on one event loop, and learning in worker processes beside it."""
