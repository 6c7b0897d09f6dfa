"""Scoring, confidence, keywords and profiles. No I/O."""
