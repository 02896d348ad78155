"""Tells a file's format by its first characters, and reads it."""

from collections.abc import Iterator

from adapters.exports import bugzilla_xml, csv_text, jira_xml, json_reports, json_text, xml_text
from adapters.exports.jira_csv import JiraTable, is_jira
from adapters.exports.record import BadRecord, ExportError, Record
from adapters.exports.source import Source
from adapters.exports.table import Table

_HEAD = 2**16


def read(source: Source) -> Iterator[Record | BadRecord]:
    """Records whose values are as yet unchecked."""
    with source.open_text(errors="replace") as file:
        head = file.read(_HEAD).lstrip("\ufeff \t\n")
    if head.startswith("PK\x03\x04"):
        raise ExportError(f"{source.name}: a zip file or a workbook: unpack it, or save it as CSV")
    if "\0" in head[:20]:
        raise UnicodeError
    if head.startswith(("```", "//", "/*")):
        raise ExportError(f"{source.name}: it starts with a code fence or a comment: remove that")
    if head.startswith("This XML file does not appear"):
        raise ExportError(
            f"{source.at(1)}: a browser has put 'This XML file does not appear...' above the"
            " export: save the page as a file instead of copying its text, or remove that line"
        )
    if head.startswith("<"):
        return _xml(source)
    if head.startswith("{") and _one_a_line(head):
        return json_reports.read(json_text.lines(source), source)
    if head.startswith("{") or (head.startswith("[") and head[1:].lstrip()[:1] in "{[]"):
        return json_reports.read(json_text.document(source), source)
    return _csv(source) if head else iter(())


def _one_a_line(head: str) -> bool:
    """The second line counts too, since the first may be a bad one."""
    first, _, rest = head.partition("\n")
    whole = first.count("{") == first.count("}") and first.rstrip().endswith("}")
    return whole or (not first.rstrip().endswith("[") and rest.lstrip()[:1] in ("", "{"))


def _xml(source: Source) -> Iterator[Record | BadRecord]:
    for where, element in xml_text.reports(source):
        reader = bugzilla_xml if element.tag == "bug" else jira_xml
        try:
            yield reader.record(where, element, source)
        except ValueError as error:
            yield BadRecord(where, error)


def _csv(source: Source) -> Iterator[Record | BadRecord]:
    known = None
    for row in csv_text.rows(source):
        if isinstance(row, BadRecord):
            yield row
            continue
        where, header, cells = row
        if header is not known:
            known, table = header, (JiraTable if is_jira(header, source) else Table)(header, source)
        try:
            yield table.record(where, cells)
        except ValueError as error:
            yield BadRecord(where, error)
