"""The back end for Maildirs that one mail user owns."""
