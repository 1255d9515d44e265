"""How `handyman chat` gets a failing test to pass."""
