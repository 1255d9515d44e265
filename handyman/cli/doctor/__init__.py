"""Checks a set-up with the engine's own parts.

Invariants: a check writes only to a scratch folder. No service is contacted that the user has not
configured. Whatever goes wrong in one check, the others still run.
"""
