"""Writes SQL dumps, and reads what an import made."""

import gzip

_ESCAPES = str.maketrans(
    dict(zip("\\'\"\0\b\t\n\r\x1a", [f"\\{c}" for c in "\\'\"0btnrZ"], strict=True))
)


def literal(value):
    if value is None:
        return "NULL"
    return f"'{value.translate(_ESCAPES)}'" if isinstance(value, str) else repr(value)


def dump(table, columns, rows, *, per_insert=1000, newline=""):
    lines = [
        "-- MariaDB dump 10.19",
        "-- Host: db    Database: mtwiki",
        f"CREATE TABLE `{table}` (",
    ]
    lines += [f"  `{name}` varbinary(255) NOT NULL DEFAULT ''," for name in columns.split()]
    lines += ["  KEY `key` (`one`,`two`)", ") ENGINE=InnoDB;"]
    texts = [f"({','.join(map(literal, row))})" for row in rows]
    for first in range(0, len(texts), per_insert):
        values = f",{newline}".join(texts[first : first + per_insert])
        lines.append(f"INSERT INTO `{table}` VALUES{newline or ' '}{values};")
    lines += ["/*!40000 ALTER TABLE `t` ENABLE KEYS */;", "UNLOCK TABLES;", "commit;"]
    return "\n".join([*lines, "-- Dump completed on 2025-01-01", ""]).encode()


def write(folder, table, columns, rows, **layout):
    path = folder / f"{table}.sql.gz"
    path.write_bytes(gzip.compress(dump(table, columns, rows, **layout), 1))
    return path


def links_of(graph):
    titles = graph.titles
    return {titles[n]: [titles[link] for link in graph.links[n]] for n in range(len(graph))}


def quiet(*_):
    pass
