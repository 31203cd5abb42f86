"""Job specs, results and wire formats."""
