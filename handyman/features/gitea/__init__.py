"""A client for the issues of a Gitea repository."""
