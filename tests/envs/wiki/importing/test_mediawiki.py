import csv
import gzip
import io
import unicodedata
from itertools import count

import pytest

from proofground.core.errors import UsageError
from proofground.envs.wiki.importing import import_graph
from tests.envs.wiki.importing.dumps import dump, links_of, quiet, write

ODD = "It's_a_\\_\"trap\"),(1,0,'x')"
PAGES = [
    *[
        (1, 0, "Sun", 0),
        (2, 0, "Moon", 0),
        (10**15, 0, ODD, 0),
        (4, 1, "Sun", 0),
        (5, 0, "Lone", 0),
    ],
    *[(n, 0, title, 1) for n, title in enumerate(["Luna", "Selene", "Tick", "Tock", "Lune"], 6)],
    *[(11, 0, "Chat", 1), (12, 0, "Sol", 1), (13, 0, "Lost", 1)],
]
REDIRECTS = [
    *[(6, 0, "Moon", None), (7, 0, "Luna", ""), (8, 0, "Tock", ""), (9, 0, "Tick", "")],
    *[(10, 0, "Moon", "fr"), (11, 1, "Sun", ""), (12, 0, "Sun", "")],
]
LINKS = [
    *[(1, 0, "Selene"), (1, 0, "Sol"), (1, 0, ODD), (10**15, 0, "Moon"), (10**15, 0, "Luna")],
    *[(5, 0, title) for title in ("Tick", "Lune", "Chat", "Lost", "Absent")],
    *[(5, 1, "Sun"), (4, 0, "Moon"), (6, 0, "Sun"), (99, 0, "Sun")],
]
SHOWN = ODD.replace("_", " ")
EXPECTED = {"Sun": [SHOWN, "Moon"], "Moon": [], SHOWN: ["Moon"], "Lone": []}

OLD = "pl_from pl_namespace pl_title pl_from_namespace"
CURRENT = "pl_from pl_from_namespace pl_target_id"


def write_links(folder, columns, links, *, blank_titles=False, **layout):
    """The `pagelinks` and `linktarget` files."""
    ids = dict(zip(dict.fromkeys(link[1:] for link in links), count(1), strict=False))
    rows = []
    for source, namespace, title in links:
        cells = {"pl_from": source, "pl_namespace": namespace, "pl_from_namespace": 0}
        cells |= {"pl_title": "" if blank_titles else title, "pl_target_id": ids[namespace, title]}
        rows.append([cells[name] for name in columns.split()])
    targets = [(number, *target) for target, number in ids.items()]
    return [
        write(folder, "pagelinks", columns, rows, **layout),
        write(folder, "linktarget", "lt_id lt_namespace lt_title", targets, **layout),
    ]


@pytest.fixture
def pages(tmp_path):
    return [
        write(tmp_path, "page", "page_id page_namespace page_title page_is_redirect", PAGES),
        write(tmp_path, "redirect", "rd_from rd_namespace rd_title rd_interwiki", REDIRECTS),
    ]


@pytest.mark.parametrize(
    ("columns", "tables", "blank_titles"),
    [
        ("pl_from pl_namespace pl_title", 1, False),
        (OLD, 1, False),
        (OLD, 2, False),
        (f"{OLD} pl_target_id", 1, False),
        (f"{OLD} pl_target_id", 2, True),
        (CURRENT, 2, False),
        ("pl_from pl_target_id pl_from_namespace", 2, False),
    ],
)
def test_every_schema_gives_the_same_graph(tmp_path, pages, columns, tables, blank_titles):
    links = write_links(tmp_path, columns, LINKS, blank_titles=blank_titles)[:tables]
    graph = import_graph(links + pages, tmp_path / "out", quiet)
    assert links_of(graph) == EXPECTED
    assert list(graph.redirects) == ["Luna", "Selene", "Sol"]
    assert [graph.titles[each] for each in graph.redirect_targets] == ["Moon", "Moon", "Sun"]


@pytest.mark.parametrize(
    ("columns", "rows"),
    [(CURRENT, [(5, 0, None), (1, 0, 1)]), (f"{OLD} pl_target_id", [(1, 0, "Moon", 0, None)])],
)
def test_a_target_id_may_be_null(tmp_path, pages, columns, rows):
    files = [*pages, *write_links(tmp_path, columns, LINKS)]
    write(tmp_path, "pagelinks", columns, rows)
    links = links_of(import_graph(files, tmp_path / "out", quiet))
    assert (links["Sun"], links["Lone"]) == (["Moon"], [])


def test_a_wiki_may_have_no_redirect(tmp_path, pages):
    write(tmp_path, "redirect", "rd_from rd_namespace rd_title rd_interwiki", [])
    links = write_links(tmp_path, CURRENT, [(1, 0, "Moon")])
    graph = import_graph(pages + links, tmp_path / "out", quiet)
    assert (links_of(graph)["Sun"], len(graph.redirects)) == (["Moon"], 0)


def test_blank_titles_need_linktarget(tmp_path, pages):
    links, _ = write_links(tmp_path, f"{OLD} pl_target_id", LINKS, blank_titles=True)
    with pytest.raises(UsageError, match="add WIKI-DATE-linktarget"):
        import_graph([*pages, links], tmp_path / "out", quiet)


@pytest.mark.parametrize("table", ["page", "redirect", "pagelinks", "linktarget"])
def test_a_missing_table_is_named_before_any_work(tmp_path, pages, table):
    files = [*pages, *write_links(tmp_path, CURRENT, LINKS)]
    files.remove(tmp_path / f"{table}.sql.gz")
    with pytest.raises(UsageError, match=f"add WIKI-DATE-{table}.sql.gz"):
        import_graph(files, tmp_path / "out", lambda *_: pytest.fail("work began"))


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (dump("page", "page_id", [(1,)]), "both hold `page`"),
        (dump("langlinks", "ll_from", [(1,)]), "holds the table `langlinks`"),
        (dump("linktarget", "lt_id", [(1,)]).replace(b"mtwiki", b"dewiki"), "dewiki and mtwiki"),
        (dump("linktarget", "lt_id", [(1,)]), "no column lt_namespace"),
        (b"A\tB\n", "is an SQL dump and .* is an edge list"),
    ],
    ids=range(5),
)
def test_a_wrong_file_is_named_before_any_work(tmp_path, pages, extra, message):
    (tmp_path / "extra").write_bytes(extra)
    files = [*pages, write_links(tmp_path, OLD, LINKS)[0], tmp_path / "extra"]
    with pytest.raises(UsageError, match=message):
        import_graph(files, tmp_path / "out", lambda *_: pytest.fail("work began"))


def test_tables_that_do_not_join_make_no_graph(tmp_path, pages):
    with pytest.raises(UsageError, match="joins two articles"):
        import_graph([*pages, *write_links(tmp_path, CURRENT, LINKS[-4:])], tmp_path / "out", quiet)
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def maltese(public_data, tmp_path_factory):
    names = ("page", "redirect", "pagelinks")
    files = [public_data / f"mediawiki/dumps/mtwiki-20160111-{name}.sql.gz" for name in names]
    graph = import_graph(files, tmp_path_factory.mktemp("maltese"), quiet)
    return files, [list(rows_by_csv(path)) for path in files], graph


def rows_by_csv(path):
    """A second reader, which has nothing in common with the one under test."""
    for line in gzip.decompress(path.read_bytes()).decode().split("\n"):
        if line.startswith("INSERT INTO"):
            text = line.partition(" VALUES (")[2].removesuffix(");").replace("),(", "\n")
            for row in csv.reader(io.StringIO(text), quotechar="'", escapechar="\\"):
                yield [cell.replace("\n", "),(") for cell in row]


def test_the_maltese_wikipedia_equals_a_simple_join(maltese):
    _, (pages, redirects, links), graph = maltese
    titles = {row[0]: row[2] for row in pages if row[1] == "0"}
    articles = {row[2]: set() for row in pages if row[1] == "0" and row[5] == "0"}
    steps = {titles.get(row[0]): row[2] for row in redirects if row[1] == "0" and not row[3]}
    for source, namespace, target, _ in links:
        for _ in range(10):
            target = target if target in articles else steps.get(target, target)
        if namespace == "0" and titles.get(source) in articles and target in articles:
            articles[titles[source]].add(target)

    def shown(title):
        return unicodedata.normalize("NFC", title.replace("_", " "))

    expected = {shown(a): sorted(map(shown, linked - {a})) for a, linked in articles.items()}
    assert links_of(graph) == expected
    assert (len(graph), graph.link_count) == (3170, 72586)


def test_the_maltese_wikipedia_in_the_current_schema_is_the_same(maltese, tmp_path):
    files, (_, _, links), graph = maltese
    links = [(int(source), int(namespace), title) for source, namespace, title, _ in links]
    rewritten = write_links(tmp_path, CURRENT, links, newline="\n")
    again = import_graph(rewritten + files[:2], tmp_path / "out", quiet)
    assert again.fingerprint == graph.fingerprint
