"""Work on results and measurements: response maps and figures."""
