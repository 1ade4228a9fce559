"""HTTP calls to `serve`, with their responses in a form that can be stored and compared."""

from lxml import etree

from tests.release.recorded import without


def respond(server, method, path, body=None):
    response = server.call(method, path, body)
    if response.status != 200:  # The wording of a refusal may change.
        return {"status": response.status}
    if path.partition("?")[0].endswith("/tmx"):
        return {"segments": [seg.text for seg in etree.fromstring(response.body).iter("seg")]}
    fields = without(response.json, "bytes")
    if "matches" in fields:
        dates = "create-date", "last-update-date"
        fields["matches"] = [without(match, *dates) for match in fields["matches"]]
    return fields
