"""The pages at `/ui`, and the JSON behind them. A server loads this on the first visit."""
