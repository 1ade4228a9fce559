import json


def test_pairs_come_as_json_lines(catstream, tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("es,en\nsí\u2028señor,[b]yes\n,no\n", encoding="utf-8")
    done = catstream("corpus", path, "--src", "en", "--tgt", "es")
    pairs = [json.loads(line) for line in done.stdout.splitlines()]
    assert pairs == [{"source": "[b]yes", "target": "sí\u2028señor"}]
    assert "1 skipped" in done.stderr


def test_a_broken_file_prints_one_message_and_no_pair(catstream, tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("en,es\na,b\nc,d,e\n")
    done = catstream("corpus", path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"Error: {path}, line 3")
