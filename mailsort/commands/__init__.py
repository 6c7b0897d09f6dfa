"""The command language: one table of verbs, whose handlers return outcomes."""
