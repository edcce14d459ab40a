import gzip
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofground.core.errors import UsageError
from proofground.envs.wiki.importing import sql
from proofground.envs.wiki.importing.sql import ID, INTEGER, TEXT, Dump, unescape
from tests.envs.wiki.importing.dumps import dump, quiet

PIECES = [*"\\'\"\0\b\t\n\r\x1a(),;é0Zn ", "),(", ",(1,2,'a')", "NULL", "INSERT INTO `t` VALUES"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
unwanted = st.none() | texts | st.floats(allow_nan=False, allow_infinity=False)
tables = st.lists(st.tuples(st.integers(-9, 10**12), unwanted, texts), min_size=1, max_size=8)
layouts = st.fixed_dictionaries(
    {"per_insert": st.integers(1, 5), "newline": st.sampled_from(["", "\n", "\r\n"])}
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "t.sql"

    def rows(content, chunk=sql.CHUNK_BYTES):
        path.write_bytes(content)
        with patch.object(sql, "CHUNK_BYTES", chunk):
            batches = list(Dump.open(path).batches({"text": TEXT, "number": INTEGER}, quiet))
        pairs = (pair for batch in batches for pair in zip(*batch, strict=True))
        return [(int(number), unescape(text).decode()) for text, number in pairs]

    return rows


@given(tables, layouts, st.integers(1, 200))
def test_rows_are_read_as_written_wherever_chunks_end(read, rows, layout, chunk):
    content = dump("t", "number other text", rows, **layout)
    assert read(content, chunk) == [(number, text) for number, _, text in rows]


@given(tables, layouts, st.data())
def test_a_dump_cut_anywhere_is_an_error(read, rows, layout, data):
    content = dump("t", "number other text", rows, **layout)
    end = data.draw(st.integers(content.index(b"INSERT"), content.rindex(b"-- Dump")))
    with pytest.raises(UsageError, match=r"cut off|no rows|is not a row"):
        read(content[:end])


@given(
    tables,
    layouts,
    st.sampled_from([(1, 2), (1, 2, "a", 4), ("a", 2, "a"), (1, 2, None)]),
    st.data(),
)
def test_a_bad_row_is_named(read, rows, layout, bad, data):
    place = data.draw(st.integers(0, len(rows)))
    content = dump("t", "number other text", [*rows[:place], bad, *rows[place:]], **layout)
    with pytest.raises(UsageError, match=f"row {place + 1}: .* is not a row of `t`"):
        read(content)


def test_a_bad_row_stops_the_reading_at_once(tmp_path):
    (tmp_path / "t.sql").write_bytes(dump("t", "id", [(1,), ("x",), *[(2,)] * 100_000]))
    reports = []
    with pytest.raises(UsageError, match="row 2:"):
        list(Dump.open(tmp_path / "t.sql").batches({"id": ID}, lambda *r: reports.append(r)))
    assert len(reports) == 1


def test_named_columns_doubled_quotes_and_binary_strings(read):
    content = (
        b"CREATE TABLE `t` (`number` int, `text` blob);\n"
        b"INSERT INTO `t` (`text`, `number`) VALUES ('it''s',1),(_binary 'b',2);\n"
    )
    assert read(content) == [(1, "it's"), (2, "b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dump("t", "number text", []), "has no rows"),
        (dump("t", "number", [(1,)]), "has no column text"),
        (b"INSERT INTO `t` VALUES (1,'a');", "no CREATE TABLE"),
        (dump("t", "number text", [(1, "a")]) + dump("u", "id", [(1,)]), "several tables"),
        (gzip.compress(dump("t", "number text", [(1, "a")]))[:-6], "cut-off or damaged gzip"),
    ],
    ids=range(5),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("table", "wanted", "first", "last"),
    [
        (
            "pagelinks",
            {"pl_from": ID, "pl_target_id": ID},
            (b"12220397", b"1"),
            (b"7883667", b"74"),
        ),
        (
            "linktarget",
            {"lt_id": ID, "lt_title": TEXT},
            (b"193728", b""),
            (b"3344831", rb"\"Der_unsichtbare_Mann\""),
        ),
    ],
)
def test_the_german_excerpts_parse_to_where_they_are_cut(public_data, table, wanted, first, last):
    path = public_data / f"mediawiki/dumps/dewiki-20240901-{table}-small.sql.gz"
    rows = []
    with pytest.raises(UsageError, match="cut off"):
        for batch in Dump.open(path).batches(wanted, quiet):
            rows += zip(*batch, strict=True)
    assert (rows[0], rows[-1]) == (first, last)
    assert len(rows) == b"".join(gzip.decompress(path.read_bytes()).split()).count(b"),(") + 1
