"""The four ways in which tools send their fields."""

from urllib.parse import urlencode

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}
TOKEN = "c2Vz+YW1lc2VzYW1lc2VzYW1lc2VzYW0"  # Base64, as Weblate's webhook secret must be.


def by_query(server, path, **fields):
    return server.call("GET", f"{path}?{urlencode(fields, safe='|')}")


def by_form(server, path, **fields):
    return server.call("POST", path, urlencode(fields), FORM)


def by_json(server, path, **fields):
    return server.call("POST", path, fields, JSON)


def by_multipart(server, path, **fields):
    parts = (
        f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in fields.items()
    )
    body = f"{''.join(parts)}--cut--\r\n".encode()
    return server.call("POST", path, body, {"Content-Type": "multipart/form-data; boundary=cut"})


def taught(server, profile):
    """How many segments each translator taught it."""
    return by_query(server, f"/v1/profiles/{profile}", token=TOKEN).json["translators"]
