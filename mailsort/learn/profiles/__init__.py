"""Profiles, after Pazzani, "Representation of Electronic Mail Filtering Profiles" (2000)."""
