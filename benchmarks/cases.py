"""Plays a file of cases: ordinary sentences, each with what its suggestion must and must not hold.

    python benchmarks/cases.py MODEL CASES [--kind WORD] [--named MODEL] [--all]

Prints the cases that fail, and the share that hold. docs/text.md has the result.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import msgspec

from onlinemt import Model, Profile


class TextCase(msgspec.Struct, forbid_unknown_fields=True):
    kind: str
    source: str
    model: str = ""  # Names the model that the case is for, where a file has several.
    glossary: list[tuple[str, str]] = []
    teach: list[tuple[str, str]] = []  # A source that comes twice is the same segment again.
    must_contain: list[str] = []
    must_not_contain: list[str] = []
    equals: str | None = None

    def suggestion(self, model: Model) -> str:
        """Translate the source with a new profile that is given the glossary and the post-edits."""
        profile, segments = Profile(model), dict[str, int]()
        for source, target in self.glossary:
            profile.apply(profile.study_pair(source, target))
        for source, post_edit in self.teach:
            segment = segments.setdefault(source, len(segments))
            profile.apply(profile.study(profile.translate(source), post_edit, "ana", segment))
        return profile.translate(self.source).text

    def faults(self, text: str) -> Iterator[str]:
        yield from (f"lacks {each!r}" for each in self.must_contain if each not in text)
        yield from (f"has {each!r}" for each in self.must_not_contain if each in text)
        if self.equals not in (None, text):
            yield f"is not {self.equals!r}"


def read_cases(path: Path) -> list[TextCase]:
    """Read the cases that are about a sentence, and not those about a file."""
    cases = msgspec.json.Decoder().decode_lines(path.read_bytes())
    return [msgspec.convert(case, TextCase) for case in cases if "file" not in case]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Model.load)
    parser.add_argument("cases", type=Path, help="such as ../shared/cases/text.jsonl")
    parser.add_argument("--kind", default="", help="only the cases whose kind holds this")
    parser.add_argument("--named", default="", help="only the cases that name this model")
    parser.add_argument("--all", action="store_true", help="print those that hold too")
    arguments = parser.parse_args()
    cases = [case for case in read_cases(arguments.cases) if arguments.kind in case.kind]
    cases = [case for case in cases if arguments.named in ("", case.model)]
    held = 0
    for case in cases:
        text = case.suggestion(arguments.model)
        faults = ", ".join(case.faults(text))
        held += not faults
        if faults or arguments.all:
            print(f"{case.kind}: {case.source!r} -> {text!r} {faults}")
    print(f"{held} of {len(cases)} hold")


if __name__ == "__main__":
    main()
