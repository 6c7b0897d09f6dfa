"""The handlers, a module for each family of verbs."""
