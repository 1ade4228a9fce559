"""Models in the text formats of Moses and KenLM."""

from onlinemt.phrase_based.moses import export_model, import_model

__all__ = ["export_model", "import_model"]
