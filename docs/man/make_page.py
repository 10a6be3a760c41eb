#!/usr/bin/env python3
"""Makes a manual page from its outline in this directory and the pages of docs/ that it includes.

Usage: make_page.py LOWDOWN VERSION OUTLINE OUTPUT
"""

import gzip
import re
import subprocess
import sys
from pathlib import Path

INCLUDE = re.compile(r"^<!-- include (\S+) -->$", re.MULTILINE)
CODE_BLOCK = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)
LINK = re.compile(r"\[([^][]+)\]\(([^)#]*)[^)]*\)")
SECTION = re.compile(r"^## (.*)", re.MULTILINE)


def without_title(path: Path) -> str:
    return path.read_text(encoding="utf-8").split("\n", 1)[1]


def cells(row: str) -> list[str]:
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def definitions(table: re.Match[str]) -> str:
    """Tables are too wide for a terminal, so each row becomes a term and its description."""
    headings, _, *rows = map(cells, table[0].splitlines())
    text = ""
    for term, *values in rows:
        parts = [
            value if len(values) == 1 or heading in ("", "Meaning") else f"*{heading}:* {value}."
            for heading, value in zip(headings[1:], values, strict=True)
            if value
        ]
        text += f"{term}\n: {' '.join(parts)}\n\n"
    return text


def link_text(link: re.Match[str]) -> str:
    label, page = link[1], Path(link[2]).name
    return label if page in label else f"{label} ({page})"


def for_terminal(prose: str) -> str:
    prose = TABLE.sub(definitions, LINK.sub(link_text, prose))
    prose = SECTION.sub(lambda heading: f"# {heading[1].upper()}", prose)
    return prose.replace("\n### ", "\n## ")


def main() -> None:
    lowdown, version, outline, output = sys.argv[1], sys.argv[2], *map(Path, sys.argv[3:])
    name, section = outline.stem.rsplit(".", 1)
    text = INCLUDE.sub(
        lambda include: without_title(outline.parent / include[1]),
        outline.read_text(encoding="utf-8"),
    )
    pieces = [p if p.startswith("```") else for_terminal(p) for p in CODE_BLOCK.split(text)]
    command = [lowdown, "-s", "-Tman", "--out-no-smarty", "--parse-no-autolink"]
    command += ["--parse-no-super", "--parse-no-strike"]
    for field in (f"title={name.upper()}", f"section={section}", f"source=mailseek {version}"):
        command += ["-M", field]
    page = subprocess.check_output(command, input="".join(pieces).encode())
    # A terminal has no code font, and an option or a key must not be hyphenated.
    page = page.replace(rb"\fC", rb"\fB").replace(b"\n.SH", b"\n.nh\n.ad l\n.SH", 1)
    output.write_bytes(gzip.compress(page, mtime=0))


if __name__ == "__main__":
    main()
