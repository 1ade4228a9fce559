"""Settles a command's languages between its flags and its model."""

from onlinemt import InputError, Model
from onlinemt.text.languages import agree


def languages_of(model: Model, src: str | None, tgt: str | None) -> tuple[str, str]:
    """The model's languages. A flag may narrow one to a region."""
    source, target = src or model.source_language, tgt or model.target_language
    if not (agree(source, model.source_language) and agree(target, model.target_language)):
        raise InputError(
            f"The model translates {model.source_language} to {model.target_language}, "
            f"not {source} to {target}."
        )
    return source, target
