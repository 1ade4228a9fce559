"""How much a client may send. The limits on segments and profiles are in `onlinemt.limits`."""

MAX_EVENT_BYTES = 500_000
MAX_RECORD_BYTES = 900_000  # Of anything a worker writes. Kafka's default limit is 1 MiB.
MAX_NAME_CHARACTERS = 200
MAX_DOCUMENT_CHARACTERS = 1_000
MAX_CONTEXT_CHARACTERS = 1_000

# For each translator:
MAX_EARLY_EVENTS = 256  # Events held until those before them arrive.
MAX_RECENT_SEGMENTS = 1_000  # Segments that can still be post-edited, or post-edited again.
MAX_OPEN_SUGGESTIONS = 16  # Suggestions kept with their details, for post-edits to come.
