"""Send much mail through each hook while things break, and account for every message."""
