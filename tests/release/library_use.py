"""What a program does with a stored model or profile. The release and the tests both run this."""

from pathlib import Path

from onlinemt import Model, Profile
from onlinemt.corpora import Corpus

GLOSSARY = [("market", "bazar"), ("old law", "ley caduca")]
TAUGHT = 10  # How many pairs of `text/work` a stored profile has had post-edits for.


def pairs(name, model="plain"):
    """A corpus of `text/`. A model that was imported from Moses takes lower-cased tokens."""
    found = [pair[:2] for pair in Corpus(f"text/{name}", "en", "es")]
    if model == "moses":
        return [tuple(side.lower().replace(".", " .") for side in pair) for pair in found]
    return found


def open_profile(name):
    """`name` is the model's name, a slash and the profile's."""
    model = Model.load(Path("models", name).parent)
    return Profile.from_bytes(model, Path("profiles", name).read_bytes())


def use_model(name):
    model = Model.load(f"models/{name}")
    return {
        "fingerprint": model.fingerprint,
        "languages": [model.source_language, model.target_language],
        "translations": [model.translate(source) for source, _ in pairs("probes", name)],
    }


def contents(profile):
    lessons = [
        [lesson.source, lesson.post_edit, lesson.translator, lesson.loss, lesson.step]
        for lesson in profile.lessons
    ]
    return {"segments": profile.segments, "lessons": lessons}


def go_on(profile, model):
    """Learn more, revise an old post-edit and forget a translator, with probes in between."""
    work, probes = pairs("work", model), pairs("probes", model)

    def probe():
        suggestions = (profile.translate(source) for source, _ in [*probes, work[1], work[2]])
        return [profile.segments, *([each.text, each.match] for each in suggestions)]

    seen = {"at first": probe(), "learning": []}
    for source, post_edit in work[TAUGHT:]:
        suggestion = profile.translate(source)
        lesson = profile.learn(suggestion, post_edit)
        seen["learning"].append([suggestion.text, suggestion.match, lesson.loss, lesson.step])
    source, post_edit = work[2]
    profile.apply(profile.study(profile.translate(source), revised(post_edit), "ana", 2))
    seen["after learning"] = probe()
    profile.forget("ben")
    return seen | {"after forgetting": probe()}


def revised(post_edit):
    return f"Pues {post_edit.lower()}"
