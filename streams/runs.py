"""The runs that hold real translators' profiles.

One name is a separate profile in each language pair. It is kept in the run `serve` for the default
pair, or for the one that it was first used in there, and for any other in that pair's own run.
"""

from onlinemt.text.languages import LanguagePair, normal

RUN = "serve"  # Keeps real translators' profiles apart from simulated ones on the same cluster.


def run_of_pair(pair: LanguagePair) -> str:
    """
    >>> run_of_pair(LanguagePair("en", "pt_BR"))
    'serve:en|pt-br'
    """
    return f"{RUN}:{normal(pair.source)}|{normal(pair.target)}"


def is_of_a_pair(run: str) -> bool:
    return run.startswith(f"{RUN}:") and "|" in run
