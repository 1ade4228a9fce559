"""A team in which one person is to be forgotten, and the search for what is left of them."""

from streams.events import PostEdit, Request

NAME = "wilhelmina"
TAUGHT = "The council supports the law.", "El consejo apoya la quimera."
ASKED = "The zorblat is new."
WAITING = "The council supports the law here."  # A colleague is shown the taught word for it.
KEPT = "The debate is long.", "El debate es eterno."
SECRETS = [NAME, "quimera", "zorblat"]


def team_events(**profile):
    hers, his = ({"translator": name, "time": 0, **profile} for name in (NAME, "bo"))
    return [
        Request(**his, seq=0, segment=0, source=KEPT[0]),
        PostEdit(**his, seq=1, segment=0, text=KEPT[1]),
        Request(**hers, seq=0, segment=0, source=TAUGHT[0]),
        PostEdit(**hers, seq=1, segment=0, text=TAUGHT[1]),
        Request(**hers, seq=2, segment=1, source=ASKED),
        Request(**his, seq=2, segment=1, source=WAITING),
    ]


def found_in(data):
    """Nothing that is stored is compressed, as each test shows by first finding every secret."""
    return [secret for secret in SECRETS if secret.encode() in data.lower()]
