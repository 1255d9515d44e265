"""The operator's settings, and the code that reads and checks them."""
