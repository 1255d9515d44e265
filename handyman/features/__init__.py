"""One package for each feature or outside system. The handlers in tools/ call these."""
