"""`serve --engine` needs no corpus and no model."""

import pytest

from tests.serving import served
from tests.translation_services import KEY, stand_in

pytestmark = pytest.mark.integration


@pytest.mark.parametrize("kafka", ["embedded", "local"])
def test_it_learns_on_a_service_at_one_call_a_segment(tmp_path, monkeypatch, kafka):
    monkeypatch.setenv("DEEPL_AUTH_KEY", KEY)
    with stand_in("deepl") as deepl:
        flags = f"--engine=deepl:{deepl.url}", "--src=en", "--tgt=es", f"--data={tmp_path}"
        with served(*flags, f"--kafka={kafka}") as server:
            assert server.translate("Open <b>%s</b> now.") == "OPEN <b>%s</b> NOW."
            server.post_edit("Open <b>%s</b> now.", "Abra <b>%s</b> ya.")
            assert server.translate("Open <b>%s</b> now.") == "Abra <b>%s</b> ya."
    assert len(deepl.calls) == 1
    assert (tmp_path / "model-en-es" / "model.json").is_file()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--src=en"], "go together"), (["--src=en", "--tgt=es", "--kafka=127.0.0.1:1"], "workers")],
)
def test_flags_that_do_not_fit_are_refused(catstream, tmp_path, flags, cause):
    done = catstream("serve", "--engine=deepl:http://127.0.0.1:1", *flags, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, list(tmp_path.iterdir())) == (2, True, [])
