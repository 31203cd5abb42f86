"""Limits on input, set above real use so that a mistake fails at once."""

MAX_SENTENCES = 10_000
MAX_SENTENCE_WORDS = 128
MAX_WORD_CHARACTERS = 100
MAX_VOCABULARY_SIZE = 100_000
MAX_PROPOSALS = 1000
MAX_DISTRIBUTION_VALUES = 50_000_000  # prefixes times words, in one response
MAX_BODY_BYTES = 32 * 2**20
