"""What is known of a converted model without loading transformers, which takes seconds."""

import msgspec

DESCRIPTION = "description.json"


class Description(msgspec.Struct, kw_only=True):
    revision: str | None  # The hub's commit, unless the model came from a folder.
    is_quantized: bool
    width: int  # Of a hidden state.
    outputs: int  # The number of logits.
    positions: int  # The longest sequence.
    before_source: list[int]  # The special tokens around a source...
    after_source: list[int]
    before_target: list[int]  # ...and those that the decoder starts with.
    end: int
    unknown: int
    special: list[int]  # Tokens that are not text.
    language_tokens: dict[str, int]
    source_language: str  # As OPUS-MT names them. Otherwise empty.
    target_language: str
    task_prefixes: dict[str, str]  # T5's, by names such as `en to fr`.
