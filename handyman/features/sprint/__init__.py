"""A sprint's files in the workspace: backlog, artifacts, key/value memory and transcripts."""
