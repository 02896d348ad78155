"""Streams the reports of an XML file. Entities are refused, and nothing is fetched."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from adapters.exports.limits import MAX_DEPTH, MAX_FIELD, MAX_PARTS, MAX_RECORD, too_big
from adapters.exports.record import ExportError
from adapters.exports.source import Source

_CHUNK = 2**18
_REPORT_TAGS = {"bugzilla": "bug", "rss": "item"}  # by the root's tag


def reports(source: Source) -> Iterator[tuple[str, Element]]:
    """Each `<bug>` of a Bugzilla export or `<item>` of a Jira one, with its place."""
    splitter = _Splitter(source)
    # XML names its own encoding, so the parser gets bytes unless the user knows better.
    with source.open_text() if source.options.encoding else source.open_bytes() as file:
        chunk = file.read(_CHUNK).lstrip()
        while chunk:
            splitter.feed(chunk)
            yield from splitter.take()
            chunk = file.read(_CHUNK)
        splitter.feed(None)
        yield from splitter.take()


def text_of(element: Element | None) -> str:
    return "" if element is None else (element.text or "").strip()


class _Splitter:
    """A parser's target that builds one report at a time, within the limits."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._parser = DefusedXMLParser(target=self)
        self._open: list[str] = []
        self._builder: TreeBuilder | None = None
        self._done: list[tuple[str, Element]] = []
        self._began = ""
        self._report_depth = self._parts = self._size = self._field_size = self._unparsed = 0

    def feed(self, chunk: str | bytes | None) -> None:
        try:
            if chunk is None:
                self._parser.close()
            else:
                self._unparsed += len(chunk)
                self._parser.feed(chunk)
        except DefusedXmlException:
            problem = "it declares XML entities, which no tracker's export does"
            raise ExportError(f"{self._here()}: {problem}") from None
        except ParseError as error:
            problem = "the file is cut off" if chunk is None else ErrorString(error.code) or ""
            if "invalid token" in problem:
                problem += "; if the file is not UTF-8, name its encoding with `import --encoding`"
            where = self._source.at(error.position[0])
            raise ExportError(f"{where}: not valid XML: {problem}") from None
        except (ValueError, LookupError) as error:
            problem = f"{error}: name the encoding with `import --encoding`"
            raise ExportError(f"{self._source.name}: {problem}") from None
        if self._unparsed > MAX_FIELD:
            raise too_big(self._here(), MAX_FIELD, "characters in one tag")

    def take(self) -> list[tuple[str, Element]]:
        done, self._done = self._done, []
        return done

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        self._field_size = self._unparsed = 0
        if self._open[0] not in _REPORT_TAGS:
            raise ExportError(
                f"{self._source.name}: <{tag[:40]}> is neither Bugzilla's XML nor Jira's: if it "
                "is a web page, such as a login form, export again while logged in"
            )
        if len(self._open) > MAX_DEPTH:
            raise too_big(self._here(), MAX_DEPTH, "levels of nesting")
        if self._builder is None and tag == _REPORT_TAGS[self._open[0]]:
            self._builder, self._began = TreeBuilder(), self._here()
            self._report_depth, self._parts, self._size = len(self._open), 0, 0
        self._count(sum(map(len, attributes.values())), parts=1 + len(attributes))
        if self._builder:
            self._builder.start(tag, attributes)

    def data(self, text: str) -> None:
        self._unparsed = 0
        if self._builder and self._open[-1] != "data":  # an attachment, of any size
            self._field_size += len(text)
            self._count(len(text), parts=0)
            self._builder.data(text)

    def end(self, tag: str) -> None:
        if self._builder:
            element = self._builder.end(tag)
            if len(self._open) == self._report_depth:
                self._done.append((self._began, element))
                self._builder = None
        self._open.pop()

    def close(self) -> None:
        pass

    def _count(self, characters: int, *, parts: int) -> None:
        self._size += characters
        self._parts += parts
        if self._field_size > MAX_FIELD:
            raise too_big(self._here(), MAX_FIELD, f"characters in <{self._open[-1][:40]}>")
        if self._size > MAX_RECORD:
            raise too_big(self._here(), MAX_RECORD, "characters in one report")
        if self._parts > MAX_PARTS:
            raise too_big(self._here(), MAX_PARTS, "elements in one report")

    def _here(self) -> str:
        return self._source.at(self._parser.parser.CurrentLineNumber)
