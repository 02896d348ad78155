"""How much one report may hold: far more than trackers allow, and little enough to refuse fast."""

from adapters.exports.record import ExportError

MAX_NAME = 10_000  # characters in any stored field but the description; trackers allow 255
MAX_FIELD = 16_000_000  # characters in a CSV cell or an XML element
MAX_RECORD = 64_000_000  # characters in a CSV row, an XML report, or a JSON object
MAX_PARTS = 2_000_000  # cells, elements or JSON values in one of those
MAX_DEPTH = 200


def too_big(where: str, limit: int, what: str) -> ExportError:
    return ExportError(
        f"{where}: over the limit of {limit:,} {what}: check that the file is whole and an "
        "export, or export fewer reports or fields at a time"
    )


def check_size(where: str, text: str, separators: str) -> None:
    """Done before parsing, where each part takes far more memory than its characters."""
    if len(text) > MAX_RECORD:
        raise too_big(where, MAX_RECORD, "characters in one record")
    if len(text) > MAX_PARTS and sum(map(text.count, separators)) > MAX_PARTS:
        raise too_big(where, MAX_PARTS, "values in one record")
