"""Objectives give a sentence the score that a search raises. core/parts.py names them."""
