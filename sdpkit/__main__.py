"""`python -m sdpkit` is the `sdpkit` command."""

from sdpkit.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
