"""What the operator configures, and how it is read."""
