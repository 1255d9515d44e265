"""From a failing test to the code that it blames."""
