"""Outgoing HTTP requests, and the rules for where they may go."""
