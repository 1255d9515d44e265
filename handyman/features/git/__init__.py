"""Git, run so that nothing in a repository can make it start a program."""
