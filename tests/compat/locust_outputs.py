"""Reads what Locust and its stand-in write, and checks it against the stored layouts."""

import csv
import json
import re
from pathlib import Path

from harness import ROOT

FIXTURES = ROOT / "tests/fixtures/compat"
COLUMNS = json.loads((FIXTURES / "locust-columns.json").read_text())
RESPONSE = re.compile(
    r"^Response received: total (\d+\.\d\d) ms, first token (\d+\.\d\d) ms, "
    r"(\d+) chars, (\d+) tokens$",
    re.MULTILINE,
)

Row = dict[str, str]


def read_csv(path: Path, layout: str) -> list[Row]:
    content = path.read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n") > 0
    header, *rows = csv.reader(content.decode().splitlines())
    assert header == COLUMNS[layout]
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_file(prefix: Path, kind: str) -> list[Row]:
    """One of the four files of --csv."""
    return read_csv(Path(f"{prefix}_{kind}.csv"), kind)


def read_stats(prefix: Path) -> dict[str, Row]:
    return {row["Name"]: row for row in read_file(prefix, "stats")}


def summary_block(stdout: str) -> Row:
    lines = stdout.split(" Summary ".center(80, "=") + "\n")[1].splitlines()
    assert lines.pop() == "=" * 80
    width = max(map(len, COLUMNS["summary"]))
    assert [line[: width + 2] for line in lines] == [f"{n:{width}}: " for n in COLUMNS["summary"]]
    return {line[:width].strip(): line[width + 2 :] for line in lines}


def table_layout(stderr: str) -> str:
    """The final tables, with a # where each figure of a row ends."""
    percentiles = stderr.index("Response time percentiles")
    tables = stderr[stderr.rindex("Type ", 0, percentiles) : stderr.index("\n\n", percentiles)]
    return "".join(
        line
        if line.startswith("Type")
        else re.sub(r"(?<= )\d[\d.(%)]*", lambda figure: "#".rjust(len(figure[0])), line)
        for line in f"{tables}\n".splitlines(keepends=True)
    )


def assert_layouts(prefix: Path, stderr: str) -> None:
    """For a streamed run of completions without failures, whose tokens the server counts."""
    assert table_layout(stderr) == (FIXTURES / "locust-tables.txt").read_text()
    assert [[row["Type"], row["Name"]] for row in read_file(prefix, "stats")] == COLUMNS["rows"]
    assert read_file(prefix, "stats_history")[-1]["Name"] == "Aggregated"
    assert read_file(prefix, "failures") == read_file(prefix, "exceptions") == []
