"""The page, a front end of `commands/`. It turns forms into commands, and shows outcomes."""
