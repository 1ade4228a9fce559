"""The editor's and the reviewer's pages, and their own routes, which are not part of the API.

The browser keeps the file and sends it again to save it, so the server stores no document.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from agents.gateway.access import People
from agents.gateway.bodies import fitting_context
from agents.gateway.service import Service
from agents.web import as_json
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError, check_length
from onlinemt.formats.document import Document, Segment, Target
from onlinemt.formats.opening import DOCUMENTS, document_class, open_document
from onlinemt.text.languages import locale_of
from onlinemt.text.numbered_tags import NUMBERED_TAG

STATIC = Path(__file__).with_name("static")
MAX_FILE_BYTES = 10_000_000
MAX_TEXT_BYTES = 1_000_000  # Of plain text or Markdown, whose sentences take 3 s to find.
MAX_CALL_BYTES = 3 * MAX_FILE_BYTES  # The file in Base64, and its translations.
TOO_LARGE = (
    f"The editor takes PO and XLIFF of up to {MAX_FILE_BYTES / 1e6:g} MB, "
    f"and text and Markdown of up to {MAX_TEXT_BYTES / 1e6:g} MB."
)


class Upload(msgspec.Struct):
    """A file that the browser sends, with any translations to save by their segments' indexes."""

    name: str
    data: bytes
    languages: tuple[str, str]
    targets: dict[int, Target] = {}

    def open(self) -> Document:
        limit = MAX_FILE_BYTES if document_class(self.name).is_bilingual else MAX_TEXT_BYTES
        if len(self.data) > limit:
            raise InputError(TOO_LARGE)
        return open_document(self.name, self.data, *self.languages)


class Proposal(msgspec.Struct):
    """A translation that is about to be taught, and its segment as the browser was given it."""

    segment: Segment
    text: str


class SavedFile(msgspec.Struct):
    """The file to download."""

    name: str
    data: bytes
    refused: dict[int, str]  # Why a segment's translation was left out.


def routes(service: Service) -> list[web.AbstractRouteDef]:
    async def settings(request: web.Request) -> web.Response:
        pairs = await service.pairs()
        codes = sorted({code for pair in pairs for code in pair})
        return as_json(
            {
                "caller": await People.of(request).identify(),
                "pairs": pairs,
                "rightToLeft": [each for each in codes if locale_of(each).text_direction == "rtl"],
                "extensions": list(DOCUMENTS),
                "maxSegmentCharacters": MAX_SEGMENT_CHARACTERS,
                "maxFileBytes": MAX_FILE_BYTES,
                "tooLarge": TOO_LARGE,
            }
        )

    return [
        web.get("/", partial(page, "index.html")),
        web.get("/review", partial(page, "review.html")),
        web.static("/static", STATIC),
        web.get("/editor/settings", settings),
        web.post("/editor/open", upload_handler(read_segments)),
        web.post("/editor/check", check),
        web.post("/editor/save", upload_handler(write_targets)),
    ]


async def page(name: str, request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / name)


async def check(request: web.Request) -> web.Response:
    """Say why saving would leave a translation out, so that the page does not teach it."""
    proposal = msgspec.json.decode(await request.read(), type=Proposal)
    check_length(proposal.text)
    try:
        proposal.segment.check(proposal.text)
    except InputError as error:
        return as_json({"problem": str(error)})
    return as_json({"problem": ""})


def upload_handler(work: Callable[[Upload], object]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        try:
            body = await request.clone(client_max_size=MAX_CALL_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            raise InputError(TOO_LARGE) from None
        upload = msgspec.json.decode(body, type=Upload)
        return as_json(await asyncio.to_thread(work, upload))  # A long file takes seconds.

    return handle


def read_segments(upload: Upload) -> list[Segment]:
    document = upload.open()
    if not (segments := document.segments):
        raise InputError("\n".join(["There are no words to translate.", *document.notes()]))
    return [
        msgspec.structs.replace(
            each,
            context=fitting_context(each.context),
            # Each segment numbers its tags from 1, so in a joined one they would be mistaken.
            joinable=each.joinable and not NUMBERED_TAG.search(each.source),
        )
        for each in segments
    ]


def write_targets(upload: Upload) -> SavedFile:
    """Save the translations, leaving out and listing any that the format cannot hold."""
    document, targets, refused = upload.open(), {}, {}
    is_head_refused = False  # Then the sentences that were joined to that one keep their sources.
    for index, segment in enumerate(document.segments):
        target = upload.targets.get(index)
        is_joined = segment.joinable and target is not None and not target.text
        if target is None or (is_joined and is_head_refused):
            continue
        try:
            document.check(index, target.text)
            targets[index] = target
        except InputError as error:
            refused[index] = str(error)
        is_head_refused = index in refused
    return SavedFile(saved_name(document), document.write(targets), refused)


def saved_name(document: Document) -> str:
    """Name the download. Only a bilingual file keeps its name, since it keeps its sources."""
    path, language = PurePath(document.name), document.languages[1]
    if path.suffix.lower() == ".pot":
        return f"{path.stem}.{language}.po"
    return path.name if document.is_bilingual else f"{path.stem}.{language}{path.suffix}"
