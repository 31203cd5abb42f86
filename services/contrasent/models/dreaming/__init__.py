"""Measuring a text against an aim inside a network, and following the aim's gradient."""
