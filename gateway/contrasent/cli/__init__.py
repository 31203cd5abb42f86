"""The `contrasent` command, and the launcher of a local stack."""
