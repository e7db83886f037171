"""``python -m dialact``: the command line."""

from dialact.cli import main

raise SystemExit(main())
