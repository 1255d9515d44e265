"""HTTP and stdio: thin adapters around the dispatcher."""
