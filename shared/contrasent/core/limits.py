"""Limits on input, set above real use so that a mistake fails at once, and on results."""

MAX_SENTENCES = 10_000
MAX_SENTENCE_WORDS = 128
MAX_PASSAGE_WORDS = 100_000  # of a text whose surprisal is read from left to right
WINDOW = 2048  # the most positions at which a model reads such a text at once
MAX_WORD_CHARACTERS = 100
MAX_VOCABULARY_SIZE = 100_000
SHORTEST_CLOZE = 3  # words of a trial. After "A few", almost any word will do
MAX_PROPOSALS = 1000
MAX_OFFERS = MAX_PROPOSALS + MAX_SENTENCE_WORDS  # words for one gap, with spares
MAX_PHRASE_WORDS = 3
MAX_BEAM = 256
MAX_SHORTLIST = 100
MAX_ORDERS = 100  # of one chain readout
MAX_CHECKED_SENTENCES = 500  # in one check of a readout
MAX_SETTINGS = 64  # in one comparison
MAX_STYLE_CHARACTERS = 2_000_000  # a quarter of an hour's reading on a CPU
STYLES_KEPT = 8  # by a service. For BERT, each has 12 MB of Gram matrices
MAX_STEPS = 10_000  # of gradient ascent, in one run
MAX_FRAMES = 500  # that one run keeps
MAX_STRIDE = 20  # steps in one request
MAX_DISTRIBUTION_VALUES = 50_000_000  # prefixes times words, in one response
MAX_TEMPERATURES = 64  # at which one request scores cloze answers
MAX_POOLED_STATES = 20_000  # sentences times layers, in one response
MAX_BODY_BYTES = 32 * 2**20
MAX_BODY_VALUES = 1_000_000  # in all of a request's JSON
MAX_BODY_KEYS = 100_000
MAX_BODY_DEPTH = 32
MAX_ITEMS = MAX_VOCABULARY_SIZE  # in one of its lists
MAX_FIELDS = 2000  # in one of its objects
MAX_QUEUED_RUNS = 100_000  # unfinished, over all of a gateway's jobs
MAX_REQUESTS = 256  # that one server has under way for its models or jobs
MAX_WAIT_SECONDS = 60  # of one long poll

# Rounding differs between batches, so scores this close count as equal, and the earlier one wins.
NEAR_TIE = 1e-5
WORDS_PER_MODEL = 5  # the likeliest, which a result keeps of its peak
