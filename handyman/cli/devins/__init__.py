"""DevIns, the language in which AutoDev shows tools to a model and calls them."""
