"""Samplers supply the words for replacements and insertions. core/parts.py names them."""
