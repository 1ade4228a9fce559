import gzip
import json
from random import Random

import pytest

from onlinemt import InputError
from simulator.scenario.log import is_log, read_log

HEADER = "time,translator,source,mt,post_edit,seconds\n"
LOG = (
    HEADER
    + "2026-01-05T09:00,ana,The pump is new.,La bomba es nuevo.,La bomba es nueva.,4\n"
    + "2026-01-05T09:01,bo,Close the valve.,Cerrar la válvula.,Cierre la válvula.,6.5\n"
)
NINE = 1_767_603_600  # 2026-01-05T09:00 in UTC.
SEGMENTS = [
    (("The pump is new.", "La bomba es nueva.", ""), "ana", "", "La bomba es nuevo.", NINE, 4),
    (
        ("Close the valve.", "Cierre la válvula.", ""),
        "bo",
        "",
        "Cerrar la válvula.",
        NINE + 60,
        6.5,
    ),
]


def as_json_lines(table):
    header, *rows = (line.split(",") for line in table.splitlines())
    records = (dict(zip(header, row, strict=True)) for row in rows)
    return "\n\n".join(json.dumps(r | {"seconds": float(r["seconds"])}) for r in records)


@pytest.fixture
def save(tmp_path):
    def save(content, name="log.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", LOG),
        ("log.CSV", "\ufeff" + LOG.replace("\n", "\r\n")),
        ("log.csv", "Export of January\n\n" + LOG.replace("\n2026", "\n,,,\n2026")),
        ("log.csv", LOG.replace(",", ";").replace("6.5", "6,5")),
        ("log.csv", LOG.replace(HEADER, "Timestamp,User,Source text,Shown MT,Post-edit,Seconds\n")),
        ("log.csv", LOG.replace("2026-01-05T09:00", "2026-01-05 09:00:00.000")),
        ("log.csv", LOG.replace("T09:00", "T10:00+01:00").replace("T09:01", "T09:01Z")),
        ("log.csv", HEADER + "".join(reversed(LOG.splitlines(keepends=True)[1:]))),
        ("log.csv", LOG.replace("á", "a\u0301")),
        ("log.csv", LOG.replace("2026-01-05T", "05.01.2026 ")),
        ("log.csv", LOG.replace("2026-01-05T", "2026/01/05 ")),
        ("log.csv.gz", gzip.compress(LOG.encode(), mtime=0)),
        ("log.txt", LOG.replace(",", "\t").encode("utf-16")),
        ("log.jsonl", as_json_lines(LOG)),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_log_reads_the_same_however_it_was_saved(save, name, content):
    path = save(content, name)
    assert is_log(path)
    assert read_log(path) == (SEGMENTS, 0, ())


@pytest.mark.parametrize("time", [NINE, NINE * 1000])
def test_a_time_may_be_seconds_or_milliseconds_since_the_epoch(save, time):
    path = save(json.dumps({"source": "a", "post_edit": "b", "mt": None, "time": time}), "l.jsonl")
    assert read_log(path).segments == [(("a", "b", ""), "l", "", "", NINE, 0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "source,target,mt,seconds\na,b,c,1\n"),
        ("a.csv", "source,post_edit\na,b\n"),
        ("a.csv", b"\xff\xff"),
        ("a.jsonl", '{"source": "a", "target": "b"}\n'),
        ("a.tmx", LOG),
    ],
)
def test_other_files_are_left_to_the_readers_of_corpora(save, name, content):
    assert not is_log(save(content, name))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2026-01-05T09:01", "01/05/2026 09:01", "line 3: `time` is '01/05/2026 09:01'"),
        ("2026-01-05T09:01", "2026-01-05T09:01Z", "line 3: it has a time with a zone"),
        ("2026-01-05T09:01", "", "line 3: it has no time"),
        ("2026-01-05T09:01", "1e300", "line 3: `time` is"),
        ("2026-01-05T09:00", "46027.375", "line 2: `time` could be a spreadsheet's days"),
        ("6.5", "-1", "line 3: `seconds` is '-1'"),
        ("6.5", "nan", "line 3: `seconds` is 'nan'"),
        ("6.5", '"1,234"', "line 3: `seconds` is '1,234'"),
        ("Close the", "Close, the", "line 3: 7 columns where 6"),
        ("bo", "b" * 1000, "line 3: `translator` has more than"),
        ("time,", "time,start,", "two columns for `time`"),
        (LOG.removeprefix(HEADER), "", "no row with a source and a post-edit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_log_is_refused_with_the_place_and_the_cause(save, old, new, message):
    with pytest.raises(InputError, match=message):
        read_log(save(LOG.replace(old, new)))


def test_unfinished_rows_are_counted_and_unknown_columns_named(save):
    log = read_log(save("source,mt,post_edit,Duration\na,b,,3\nc,d,e,4\n"))
    assert (len(log.segments), log.skipped, log.unused) == (1, 1, ("Duration",))


def test_without_times_a_segment_is_opened_when_the_one_before_is_done(save):
    log = read_log(save("source,post_edit,seconds\na,b,3\nc,d,4\ne,f,5\n"))
    assert [segment.time for segment in log.segments] == [0, 3, 7]


def test_files_are_merged_by_time_and_rows_of_one_time_keep_their_order(save):
    random = Random(0)
    rows = [(random.randrange(10), name, n) for name in ("ana", "bo") for n in range(50)]
    tables = dict.fromkeys(("ana", "bo"), "time,source,post_edit\n")
    for time, name, number in rows:
        tables[name] += f"{time},{number},x\n"
    log = read_log(*(save(table, f"{name}.csv") for name, table in tables.items()))
    assert [(s.time, s.translator, int(s.pair.source)) for s in log.segments] == sorted(rows)
