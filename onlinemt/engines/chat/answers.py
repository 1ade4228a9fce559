"""Finds the translation in what a chat model wrote, which may have chatter around it."""

import json
import re

from onlinemt.engines.chat.client import Completion
from onlinemt.engines.chat.prompt import FIELD

REASONING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
JSON_FIELD = re.compile(rf'"{FIELD}"\s*:\s*("(?:[^"\\]|\\.)*")?', re.DOTALL)
FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)
# "Here is the French translation:". The instruction is in English, so this is too.
LABEL = re.compile(r"\A[^:\n]{0,80}\btranslat\w+[^:\n]{0,40}:[*_]*\s+", re.IGNORECASE)
PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
QUOTED = re.compile(r'"([^"]*)"|“([^“”]*)”|«([^«»]*)»|\*\*([^*]*)\*\*')


def translation_in(completion: Completion, source: str) -> str:
    """Empty if it holds no whole translation.

    >>> translation_in(Completion('Sure! {"translation": "Hola."} Anything else?', False), "Hi.")
    'Hola.'
    """
    text = completion.text if "think>" in source else REASONING.sub("", completion.text)
    if field := JSON_FIELD.search(text):
        return _unescaped(field[1] or '""').strip()
    return "" if completion.is_cut_off else _without_chatter(text.strip(), source.strip())


def _unescaped(string: str) -> str:
    try:
        text: str = json.loads(string, strict=False)
    except json.JSONDecodeError:  # As for a Windows path whose backslashes were not doubled.
        return string[1:-1]
    return text.encode(errors="ignore").decode()  # An escape may be half of a surrogate pair.


def _without_chatter(text: str, source: str) -> str:
    """For a model that ignores the format. What the source has too is no chatter."""
    if "```" not in source and (fenced := FENCED.search(text)):
        text = fenced[1].strip()
    lines = source.splitlines() or [""]
    opening, _, rest = text.partition("\n")
    if opening.rstrip("*_ ").endswith(":") and rest and not lines[0].rstrip().endswith(":"):
        text = rest.strip()
    elif text.count(":") > source.count(":"):
        text = LABEL.sub("", text)
    text = "\n\n".join(PARAGRAPH_BREAK.split(text)[: len(PARAGRAPH_BREAK.split(source))])
    if len(lines) == 1:
        text = text.partition("\n")[0].strip()
    if (quoted := QUOTED.fullmatch(text)) and source[:1].isalnum():
        text = "".join(quoted.groups(""))
    return text.strip()
