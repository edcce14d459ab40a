import sqlite3
from contextlib import closing

import pytest

from proofground.core.errors import UsageError
from proofground.envs.wiki.importing import files, import_graph
from proofground.envs.wiki.sources import load_graph
from tests.envs.wiki.importing.dumps import dump, links_of, quiet


def wikihop(path, rows, table="core_articles"):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(f"CREATE TABLE {table} (text, links_json, title)")
        database.executemany(f"INSERT INTO {table} (title, links_json) VALUES (?, ?)", rows)
    return path


def test_what_must_be_imported_first_says_so(tmp_path):
    (tmp_path / "page.sql").write_bytes(dump("page", "page_id", [(1,)]))
    for path in (wikihop(tmp_path / "hop.db", []), tmp_path / "page.sql"):
        with pytest.raises(UsageError, match="with `proofground wiki import`"):
            load_graph(str(path))


def test_sqlite_is_only_read_and_a_title_without_a_row_is_no_article(tmp_path):
    rows = [("Sun", '["new York", "Absent", "Sun"]'), ("New York", '["Sun"]'), ("Lone", "[]")]
    path = wikihop(tmp_path / "what?#%41.txt", rows)
    before = path.read_bytes()
    graph = import_graph([path], tmp_path / "out", quiet)
    assert links_of(graph) == {"Sun": ["New York"], "New York": ["Sun"], "Lone": []}
    assert path.read_bytes() == before
    assert set(tmp_path.iterdir()) == {path, tmp_path / "out"}


@pytest.mark.parametrize(
    ("rows", "table", "message"),
    [
        ([("Sun", "[")], "core_articles", "links_json of 'Sun'"),
        ([("Sun", "[1]")], "core_articles", "links_json of 'Sun'"),
        ([("Sun", None)], "core_articles", "links_json of 'Sun'"),
        ([(None, "[]")], "core_articles", "None is not a title"),
        ([], "core_articles", "joins two articles"),
        ([], "other", "no such table"),
    ],
)
def test_faults_in_sqlite(tmp_path, rows, table, message):
    with pytest.raises(UsageError, match=message):
        import_graph([wikihop(tmp_path / "db", rows, table)], tmp_path / "out", quiet)
    assert not (tmp_path / "out").exists()


def test_edge_lists_are_merged(tmp_path):
    (tmp_path / "a.sql").write_text("A\tB\n")
    (tmp_path / "b.db").write_text("from,to\nb,C\n")
    graph = import_graph([tmp_path / "a.sql", tmp_path / "b.db"], tmp_path / "out", quiet)
    assert links_of(graph) == {"A": ["B"], "B": ["C"], "C": []}


@pytest.mark.parametrize(
    ("names", "out", "message"),
    [
        ([], "out", "nothing to import"),
        (["absent"], "out", "cannot read .*absent"),
        (["."], "out", "is a folder"),
        (["page"], "out", "is a web page"),
        (["db", "db"], "out", "both SQLite"),
        (["db"], ".", "not an empty folder"),
    ],
)
def test_faults_are_found_before_any_work(tmp_path, names, out, message):
    (tmp_path / "page").write_text("<!DOCTYPE html>\n<html lang='en'>")
    wikihop(tmp_path / "db", [("A", '["B"]'), ("B", "[]")])
    with pytest.raises(UsageError, match=message):
        import_graph(
            [tmp_path / name for name in names],
            tmp_path / out,
            lambda *_: pytest.fail("work began"),
        )


def test_progress_is_reported_four_times_a_second(monkeypatch):
    ticks = iter([0, *(n / 8 for n in range(8))])
    with monkeypatch.context() as patch:
        patch.setattr(files, "monotonic", lambda: next(ticks))
        reports = []
        report = files._throttled(lambda *told: reports.append(told))
        for done in range(8):
            report("reading", done, 8)
    assert reports == [("reading", done, 8) for done in (0, 2, 4, 6)]
