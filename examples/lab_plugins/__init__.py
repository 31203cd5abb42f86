"""Example plug-ins for contrasent."""
