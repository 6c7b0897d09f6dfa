"""What users teach: drags, and commands with their replies."""
