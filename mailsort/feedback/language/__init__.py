"""The command language of mail and `tell`: from a line of text to a command, and back."""
