"""What to paste into each client, for `handyman connect` and the dashboard."""
