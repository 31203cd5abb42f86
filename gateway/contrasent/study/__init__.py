"""Work on results and measurements: stimulus sets, exports, analyses, maps and figures."""
