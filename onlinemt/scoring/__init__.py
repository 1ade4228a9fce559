"""Scores translations against post-edits, adds the scores up, and tests their significance."""

from onlinemt.scoring.bleu import ORDER, Score, bleu_metric, bleu_words, bleumix, corpus_bleu, score

__all__ = ["ORDER", "Score", "bleu_metric", "bleu_words", "bleumix", "corpus_bleu", "score"]
