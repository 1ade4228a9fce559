"""Gives lower-cased output its capitals back."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Mapping

from onlinemt.text.tokens import GLUE, SLOTS, Sentence

# A word's usual form under the key "word", and exceptions under "before word" and "word  after".
Forms = Mapping[str, str]

STOPS = {GLUE + stop for stop in ".?!"} | set("?!")


def openings(words: list[str]) -> Iterator[int]:
    """The positions of the words that start a sentence."""
    opening = True
    for position, word in enumerate(words):
        if word in STOPS:
            opening = True
        elif opening and word != SLOTS[0] and (word[0].isalnum() or word in SLOTS):
            opening = False
            yield position


def in_capitals(sentence: Sentence) -> bool:
    forms = (form for word, form in zip(*sentence, strict=True) if word not in SLOTS)
    letters = "".join(forms)
    return letters.isupper() and sum(map(str.isalpha, letters)) > 1


def _telling(sentence: Sentence) -> list[int]:
    """The positions whose case is the word's own, and not that of a sentence or a heading."""
    if in_capitals(sentence):
        return []
    forms = sentence.forms
    imposed = {i for i in openings(sentence.words) if forms[i].istitle()}
    return [i for i, word in enumerate(sentence.words) if i not in imposed and word not in SLOTS]


def _contexts(words: list[str], i: int) -> tuple[str, str]:
    before = words[i - 1] if i else ""
    after = words[i + 1] if i + 1 < len(words) else ""
    return f"{words[i]}  {after}", f"{before} {words[i]}"


def _form(forms: Forms, words: list[str], i: int) -> str | None:
    after, before = _contexts(words, i)
    return forms.get(after) or forms.get(before) or forms.get(words[i])


def learn_forms(sentences: list[Sentence]) -> dict[str, str]:
    """Each word's most frequent form, and the neighbours that usually change it."""
    seen = [(sentence, _telling(sentence)) for sentence in sentences]
    counts = Counter(sentence.forms[i] for sentence, telling in seen for i in telling)
    usual = {form.lower(): form for form, _ in reversed(counts.most_common())}
    varying = {form.lower() for form in counts if form != usual[form.lower()]}
    contexts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (words, forms), telling in seen:
        for i in telling:
            if words[i] in varying:
                for context in _contexts(words, i):
                    contexts[context, words[i]][forms[i]] += 1
    exceptions = {}
    for (context, word), there in contexts.items():
        form, count = there.most_common(1)[0]
        is_set_apart = form.isupper() and GLUE in context  # As in "(DE)", but not in "(de 4".
        if form != usual[word] and not is_set_apart and count + 0.5 > 0.7 * (there.total() + 1.5):
            exceptions[context] = form
    return usual | exceptions


def corrections(sentence: Sentence, forms: Forms) -> dict[str, str]:
    """What to add to `forms` so that they write `sentence` as it stands."""
    added: dict[str, str] = {}
    for i in _telling(sentence):
        word, form = sentence.words[i], sentence.forms[i]
        expected = _form(forms, sentence.words, i)
        if expected is None:
            added[word] = form
        elif expected != form:
            added |= dict.fromkeys(_contexts(sentence.words, i), form)
    return added


def recase(translation: Sentence, source: Sentence, forms: Forms) -> list[str]:
    """The forms of a translation whose slots are filled already."""
    words = translation.words
    free = [i for i, word in enumerate(words) if word not in SLOTS]
    result = list(translation.forms)
    if in_capitals(source):
        for i in free:
            result[i] = words[i].upper()
        return result
    copied = dict(zip(*source, strict=True))
    names = {source.words[i]: source.forms[i] for i in _telling(source)}
    for i in free:
        word = words[i]
        name = names.get(word, word)
        is_name = name != word and (len(word) > 1 or (name != "I" and words.count(word) == 1))
        result[i] = name if is_name else _form(forms, words, i) or copied.get(word, word)
    capitals = [not source.forms[i][0].islower() for i in openings(source.words)] or [False]
    for sentence, i in enumerate(openings(words)):
        if (
            words[i] not in SLOTS
            and result[i].islower()
            and capitals[min(sentence, len(capitals) - 1)]
        ):
            result[i] = result[i][0].upper() + result[i][1:]
    return result


def layered(own: dict[str, str], model: dict[str, str]) -> Forms:
    """A profile's forms in front of the model's."""
    return ChainMap(own, model)
