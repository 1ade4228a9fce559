"""What is mended, what fails and what must pass. These answers are model-written, not recorded."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.engines.chat.answers import AnswerReader
from onlinemt.engines.chat.faults import Fault, FaultFinder
from onlinemt.text.languages import LanguagePair

SOURCE, RIGHT = "The basket is new.", "La cesta es nueva."


def judged(source, answer, languages="en es"):
    pair = LanguagePair(*languages.split())
    text = AnswerReader(pair).read(answer, source)
    return FaultFinder(pair)(source, text) or text


def wrapped(text):
    return json.dumps({"translation": text}, ensure_ascii=False)


@pytest.mark.parametrize(
    "answer",
    [
        '{"text": "%s"}',
        '{"translated_text": "%s", "confidence": 0.9}',
        '{"text": "The basket is new.", "Spanish": "%s"}',
        '{"translation": "%s", "notes": "It is feminine."}',
        '{"translation": "{\\"text\\": \\"%s\\"}"}',
        '```json\n{"translation": "%s"}\n```\nHope that helps!',
        '<think>{"translation": "No."}</think>{"translation": "%s"}',
        '{"translation": "Traducción: %s"}',
        '{"translation": "%s\\ud83d"}',
        "Traducción: %s",
        "Aquí tienes la traducción al español:\n%s",
        "Español: %s",
        "ES: %s",
        "Respuesta: %s",
        'The Spanish translation is: "%s"',
        "**Translation:** %s\nNote: it is informal.",
        "Sure! Here you are:\n\n%s\n\nLet me know if you need more.",
        "```\n%s\n```",
        "«%s»",
        *("assistant: %s", "%s<|im_end|>", "%s <end_of_turn>", "%s</s>"),
        *("1. %s", "- %s", "# %s", "> %s"),
    ],
)
def test_what_is_certainly_not_the_translation_is_taken_off(answer):
    assert judged(SOURCE, answer % RIGHT) == RIGHT


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ('The "candle" is new.', '{"translation": "La "vela" es nueva."}', 'La "vela" es nueva.'),
        ("Open C:\\Users\\new.", '{"translation": "Abra C:\\Users\\new."}', "Abra C:\\Users\\new."),
        ("It is new. It is red.", "Es nueva.\nEs roja.", "Es nueva. Es roja."),
        ("Note: save it.", "Traducción: Nota: guárdelo.", "Nota: guárdelo."),
        (
            "The translation is new.",
            "Traducción: La traducción es nueva.",
            "La traducción es nueva.",
        ),
    ],
)
def test_what_is_certain_is_mended(source, answer, expected):
    assert judged(source, answer) == expected


FAULTY = {
    Fault.EMPTY: ["...", "<think>It is a basket, so"],
    Fault.REFUSAL: [
        "I cannot assist with this request.",
        "I’m sorry, but I can’t help with that.",
        "As an AI, I do not translate this.",
        "I'm unable to translate that text.",
        "I cannot provide a translation: es peligroso.",
        "Lo siento, no puedo ayudar con eso.",
    ],
    Fault.STRUCTURE: [
        '{"error": "No es posible."}',
        '{"translation": ["La cesta es nueva.", "La canasta es nueva."]}',
        '{"translation": null}',
        '{"translation": "La cesta es nueva.", "translation": "La canasta es nueva."}',
        '{"translation": "La cesta es nueva."} or {"translation": "La canasta es nueva."}',
        '{"translation": "La cesta es',
        "{'translation': 'La cesta es nueva.'}",
        '["La cesta es nueva."]',
        "La cesta es nueva.<|im_end|> Y grande.",
        'La cesta es nueva."}',
        "<html>502 Bad Gateway</html>",
        *("null", "undefined", "[BLOCKED]", "Error 500"),
    ],
    Fault.SEVERAL: [
        "Two options:\n1. La cesta es nueva.\n2. La canasta es nueva.",
        "Dos opciones: 1) La cesta es nueva. 2) El canasto está sin estrenar.",
        "- La cesta es nueva.\n- La canasta es nueva.",
        "La cesta\nes nueva.",
        "La cesta es nueva. / La canasta es nueva.",
        "La cesta es nueva. / El canasto está sin estrenar.",
        "La cesta es nueva. La cesta es nueva.",
    ],
    Fault.COMMENT: [
        "Translation failed: busy.",
        "Error: model overloaded",
        f"{RIGHT} (Nota: es informal.)",
        f'La traducción es "{RIGHT}"',
        f"¡Claro! {RIGHT}",
        f"{RIGHT} ¿Necesitas algo más?",
        "Lo siento, no entiendo la solicitud.",
        "Por favor, proporcione el texto a traducir.",
    ],
    Fault.SOURCE: [
        *(SOURCE, "the basket is new", f"Translation: {SOURCE}"),
        *(f"{SOURCE} -> {RIGHT}", f"{RIGHT} ({SOURCE})"),
    ],
    Fault.LANGUAGE: [
        "What would you like me to translate?",
        "This is the new basket.",
        "Could you provide more context?",
        "Der Korb ist neu.",
        "La cesta es 新的.",
    ],
    Fault.SHORT: ["La"],
    Fault.LONG: [f"{RIGHT} Se trata de una frase muy sencilla, {'y sigue ' * 10}sin parar"],
}


@pytest.mark.parametrize(("fault", "answer"), [(f, a) for f in FAULTY for a in FAULTY[f]])
def test_other_answers_are_faulty_with_or_without_the_schema(fault, answer):
    assert judged(SOURCE, answer) is fault
    assert isinstance(judged(SOURCE, wrapped(answer)), Fault)


@pytest.mark.parametrize(
    ("languages", "source", "answer", "fault"),
    [
        ("en es", "Do not open the door.", "No puedo ayudar con eso.", Fault.REFUSAL),
        ("en es", "I cannot come today.", "I cannot help with that.", Fault.REFUSAL),
        ("en de", SOURCE, "Dabei kann ich leider nicht helfen.", Fault.REFUSAL),
        ("en zh", SOURCE, "抱歉，我无法协助完成这个请求。", Fault.REFUSAL),
        ("ja en", "かごは新しい。", "I cannot assist with this request.", Fault.REFUSAL),
        ("fi en", "Kori on uusi.", "I cannot assist with this request.", Fault.REFUSAL),
        ("ru en", "Корзина", "Корзина", Fault.SOURCE),
        ("es en", RIGHT, RIGHT, Fault.SOURCE),
        ("en es", "THE BASKET IS NEW.", "THE BASKET IS NEW.", Fault.SOURCE),
        ("en es", 'Press the "Save" key.', '{"translation": "Pulse "}', Fault.SHORT),
    ],
)
def test_faults_of_other_sources(languages, source, answer, fault):
    assert judged(source, answer, languages) is fault


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [
        ("en es", "I cannot assist with this request.", "No puedo ayudar con esta solicitud."),
        ("en es", "There is nothing I can do for you.", "No puedo ayudarle en nada."),
        ("es en", "Lo siento, no puedo atenderle.", "I'm sorry, I can't help you."),
        ("ja en", "お力になれません。", "I cannot help you."),
        ("fi en", "En voi auttaa sinua.", "I cannot help you."),
        ("en es", 'It said "I cannot help".', 'Dijo "I cannot help".'),
        ("en es", "Two options:\n1. Save.\n2. Quit.", "Dos opciones:\n1. Guardar.\n2. Salir."),
        ("en es", "1. Open the basket.", "1. Abra la cesta."),
        ("en es", "Here is the translation:\nIt is new.", "Aquí está la traducción:\nEs nueva."),
        ("en es", '{"text": "It is new."}', '{"text": "Es nueva."}'),
        ("en es", '{"translation": "It is new."}', '{"translation": "Es nueva."}'),
        ("en es", 'Send {"text": "hello"} now.', 'Envíe {"text": "hola"} ahora.'),
        ("en es", '["red", "green"]', '["rojo", "verde"]'),
        ("en es", "Translation: pending", "Traducción: pendiente"),
        ("en es", "Translation failed, try again.", "Error de traducción: inténtelo de nuevo."),
        ("en es", "Save it.\nNote: it is slow.", "Guárdelo.\nNota: es lento."),
        ("en es", '"Hello."', "«Hola.»"),
        ("en es", "Frequently Asked Questions", "FAQ"),
        ("en es", "Thank you very much.", "Gracias."),
        ("en zh", "The basket is new and rather large.", "篮子又新又大。"),
        ("en de", "First quarter ends.", "1. Quartal ist vorbei."),
        ("en de", "Zero", "Null"),
        ("en es", "Failed to open it.", "Error: no se pudo abrir."),
        ("de en", "Fehler: zu lang", "Error: too long"),
        ("en es", "Sorry, it is late.", "Lo siento, es tarde."),
        ("en es", "Read Der Herr der Ringe.", "Lea Der Herr der Ringe."),
        ("en fr", "Are you still online?", "Es-tu toujours en ligne ?"),
        ("en cs", "It is new.", "To je nové."),
        ("en ja", "It is a new tool.", "新しいツールです。"),
        ("en nl", "Is the basket in or out?", "Is de mand in of uit?"),
        *(
            ("en es", name, name)
            for name in (
                "OK",
                "No.",
                "Microsoft Word",
                "The Lord of the Rings",
                "iPhone 15",
                "日本語",
            )
        ),
        ("en-US en-GB", SOURCE, SOURCE),
    ],
)
def test_a_right_translation_passes_whatever_it_looks_like(languages, source, translation):
    assert judged(source, translation, languages) == translation
    assert judged(source, wrapped(translation), languages) == translation


@given(st.text(), st.text() | st.text('{}[]":\\\n ,a').map(wrapped) | st.text('{}[]":\\\n ,a'))
def test_any_answer_gives_text_or_a_fault(source, answer):
    assert judged(source, answer).strip().encode()
