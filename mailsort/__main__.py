"""`python -m mailsort`."""

import sys

from mailsort.cli import main

sys.exit(main())
