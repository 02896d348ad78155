"""Comments as plain text: for the local tracker, for previews, and for other markups to extend."""

import re
import unicodedata

from adapters.report import Report

SIGNATURE = "Automatic suggestions by triagebot"  # starts the last line of the bot's comment
WITHDRAWN = "This suggestion was withdrawn."
# Anywhere in a word, since parsers differ on where an address may start.
_INSIDE_ADDRESS = re.compile(r"(?<=:)(?=/)|(?<=www)(?=\.)|(?<=mailto)(?=:)", re.IGNORECASE)


def is_signed(comment: str | None) -> bool:
    """Tell whether triagebot wrote this comment. A reply that quotes one does not count."""
    return (comment or "").rstrip().rpartition("\n")[2].startswith((SIGNATURE, WITHDRAWN))


def one_line(words: str) -> str:
    """Anyone's words without line breaks, terminal escapes or marks that turn the text around."""
    if not words.isprintable():
        words = "".join(" " if unicodedata.category(c) in ("Cc", "Cf", "Cs") else c for c in words)
    return " ".join(words.split())


def defang(words: str) -> str:
    """Break up addresses and mentions, which trackers and mail readers turn into links."""
    return _INSIDE_ADDRESS.sub(" ", words).replace("@", "\N{FULLWIDTH COMMERCIAL AT}")


class PlainMarkup:
    """Spells a comment as plain text."""

    def text(self, words: str) -> str:
        return defang(one_line(words))

    def reference(self, report: Report) -> str:
        name = self.text(report.name)
        return f"#{name}" if name.isdigit() else name

    def heading(self, words: str) -> str:
        return f"{words}:"

    def bullet(self, line: str) -> str:
        return f"- {line}"
