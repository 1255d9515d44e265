"""What is on the wire, for the server and for the client of child servers alike."""
