"""The words of an Atlassian Document Format tree, which is how API v3 spells long text."""

from typing import Any

# Nodes that sit within a line and keep their words in an attribute.
_INLINE = {"mention": "text", "emoji": "shortName", "status": "text", "inlineCard": "url"}


def plain_text(document: dict[str, Any]) -> str:
    """One line for each paragraph, heading, list item, table cell or line of code."""
    return _words(document).strip()


def _words(node: dict[str, Any]) -> str:
    kind, attributes = node.get("type"), node.get("attrs") or {}
    if kind == "text":
        return node.get("text") or ""
    if kind == "hardBreak":
        return "\n"
    if kind in _INLINE:
        return attributes.get(_INLINE[kind]) or ""
    if kind in ("blockCard", "embedCard"):
        return f"{attributes.get('url') or ''}\n"
    words = "".join(map(_words, node.get("content") or ()))
    return words if not words or words.endswith("\n") else words + "\n"
