"""The registry of tools. It loads them, picks those that a client sees, checks calls and bounds results."""
