"""This package takes users' commands, by mail or `tell`, and writes the replies and notices."""
