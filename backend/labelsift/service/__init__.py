"""What admins can do, shared by the command line and the server."""
