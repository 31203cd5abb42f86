"""Sentences, vocabularies, protocols and errors. Needs only NumPy."""

VERSION = "0.7.0"  # every result records it, and the build reads it from here
