"""Runs that end in a verdict, and the reports and logs that it rests on."""
