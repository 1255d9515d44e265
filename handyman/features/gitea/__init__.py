"""Gitea's issues, through its REST API."""
