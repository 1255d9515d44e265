"""Running programs inside Bubblewrap."""
