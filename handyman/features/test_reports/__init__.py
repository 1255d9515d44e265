"""Verdicts on test, build and lint runs, and the parsers of the reports and logs that they rest on."""
