"""The `contrasent` command, which only parses and prints."""
