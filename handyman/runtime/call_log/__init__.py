"""The call log: what every process on a workspace was asked to do, and what came of it."""
