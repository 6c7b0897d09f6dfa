"""The command language: reading it from mail, parsing it, and running it."""
