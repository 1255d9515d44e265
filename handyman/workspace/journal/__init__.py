"""The undo journal, which every change to a user's data goes through."""
