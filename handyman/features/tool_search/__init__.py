"""Helps a model to choose a tool: a catalogue, a search, and another model's suggestion."""
