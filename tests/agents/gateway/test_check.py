import pytest

pytestmark = pytest.mark.integration


def test_any_translation_is_checked_with_the_profiles_terms(server, name):
    def failed(target):
        body = {"source": "The zorblat has %d laws.", "target": target, "profile": name}
        return [each["check"] for each in server.expect("POST", "/v1/check", body)["warnings"]]

    assert failed("El ave tiene %d leyes.") == []
    assert server.call("GET", f"/v1/profiles/{name}").status == 404
    server.expect("POST", f"/v1/profiles/{name}/terms", {"source": "zorblat", "target": "quimera"})
    assert failed("El ave tiene leyes.") == ["terms", "protected-text"]
    assert failed("La quimera tiene %d leyes.") == []
