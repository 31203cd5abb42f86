"""Sentences, vocabularies, protocols and errors. Needs only NumPy."""
