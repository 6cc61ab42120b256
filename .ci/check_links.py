#!/usr/bin/env python3
"""Checks that the links in the given Markdown files lead to a file of the project, and to a heading in it."""

import re
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    """As GitHub derives them."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def is_broken(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


def main() -> int:
    broken = [
        f"{page}: the link to {link} leads nowhere"
        for page in map(Path, sys.argv[1:])
        for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))
        if is_broken(page, link)
    ]
    for line in broken:
        print(line)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
