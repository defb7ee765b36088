"""Note where each event lies in its transcript, and read a line's text again from there alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any

from sessionwatch.core import events
from sessionwatch.core.candidates import Line
from sessionwatch.core.events import Event
from sessionwatch.detect.lines import event_name, text_of
from sessionwatch.hosts.transcripts import Transcript
from sessionwatch.sessions.fast_rows import line_parser
from sessionwatch.sessions.reading import read_transcript
from sessionwatch.sessions.sessions import reopened

Span = tuple[int, int]  # of bytes, from the start of one row to the end of another
NOWHERE = (0, 0)


class PlacingTranscript(Transcript):
    """Reads a row at a time, and notes the rows that each event was made from."""

    def __init__(self, path: str, host: str) -> None:
        super().__init__(path, host)
        self.parse = line_parser(host)
        self.opening = NOWHERE  # the rows up to the first event, which say where the session began
        self.spans: dict[tuple[str, str], Span] = {}  # by an event's kind and id
        self._row_start = 0

    def rows(self) -> Iterator[dict[str, Any]]:
        for row in super().rows():
            yield row
            self._row_start = self.offset

    def placed_events(self) -> Iterator[Event]:
        """Yield the events. A call begins somewhere after the last event that was not issued together with it."""
        span = NOWHERE
        settled = batch_start = 0
        batch = ""
        for event in self.events():
            if event.tool:
                if not batch or event.batch != batch:
                    batch, batch_start = event.batch, settled
                span = (batch_start, self.offset)
            elif span[1] != self.offset:  # else it came in the same row as the last, like a refusal's reason
                span = (self._row_start, self.offset)
            if event.channel != events.QUEUED:  # that may come between a call and its result
                settled = self.offset
            key = (event.kind, event_name(event))
            self.spans[key] = NOWHERE if key in self.spans else span
            if self.opening == NOWHERE:
                self.opening = (0, self.offset)
            yield event


class PlacedLine(Line):
    """A line from the index. Its text is read on first use."""

    __slots__ = ("length", "source", "span")

    def __init__(self, source: LineSource, label: str, view: str, kind: str, id: str, span: Span, length: int) -> None:
        self.label = label
        self.view = view
        self.event_kind = kind
        self.event_id = id
        self.source = source
        self.span = span
        self.length = length

    def __getattr__(self, name: str) -> str:
        if name != "text":
            raise AttributeError(name)
        self.source.fill([self])
        return self.text


class LineSource:
    """One transcript, as the place that lines are read from."""

    def __init__(self, path: str, host: str, opening: Span) -> None:
        self.path = path
        self.host = host
        self.opening = opening
        self.origin = ""  # as its opening rows last gave it; it can depend on the files of other sessions
        self.lines: list[Line] = []  # as `Reading.lines` orders them
        self._last_spans: set[Span] = set()
        self._last_events: dict[tuple[str, int], list[Event]] = {}

    def fill(self, wanted: Sequence[PlacedLine]) -> None:
        """Give these lines their text. If their rows alone do not give it, the whole file is read for all lines."""
        spans = {line.span for line in wanted}
        if spans != self._last_spans:  # a candidate's lines are most often of one event
            self._last_spans, self._last_events = spans, self._events_in(spans)
        found = self._last_events
        if len(spans) > 1:
            self._last_spans, self._last_events = set(), {}
        for line in wanted:
            event = _the_one(line, found.get((line.event_kind, line.span[1]), []))
            if event:
                line.text = text_of(line.view, event)
            if not event or len(line.text) != line.length:
                self._fill_from_whole_file()
                return

    def _events_in(self, spans: set[Span]) -> dict[tuple[str, int], list[Event]]:
        """Return the events by their kind and the end of their last row."""
        rows = _SomeRows(self.path, self.host, sorted({self.opening, *spans}))
        found: dict[tuple[str, int], list[Event]] = {}
        with suppress(OSError):
            for event in rows.events():
                found.setdefault((event.kind, rows.offset), []).append(event)
        self.origin = rows.origin
        return found

    def _fill_from_whole_file(self) -> None:
        """The file may have grown or gone since it was indexed, so lines are matched by their events, in order."""
        texts: dict[tuple[str, str, str], list[str]] = {}
        for line in read_transcript(reopened(Transcript(self.path, self.host))).lines():
            texts.setdefault((line.event_kind, line.event_id, line.view), []).append(line.text)
        for line in self.lines:
            waiting = texts.get((line.event_kind, line.event_id, line.view))
            line.text = waiting.pop(0) if waiting else ""


def _the_one(line: PlacedLine, ending_there: list[Event]) -> Event | None:
    """An id that a host derives from earlier rows may differ now, so it is asked only to tell several apart."""
    if len(ending_there) == 1:
        return ending_there[0]
    return next((event for event in ending_there if event_name(event) == line.event_id), None)


class _SomeRows(Transcript):
    """A transcript as if it held only the rows in these spans, which are sorted and may overlap."""

    def __init__(self, path: str, host: str, spans: list[Span]) -> None:
        super().__init__(path, host)
        self.parse = line_parser(host)
        self._spans = spans

    def rows(self) -> Iterator[dict[str, Any]]:
        with open(self.path, "rb", buffering=0) as file:
            for start, end in self._spans:
                if end > self.offset:
                    self.offset = file.seek(max(start, self.offset))
                    yield from self._rows_in(file.read(end - self.offset))

    def _rows_in(self, block: bytes) -> Iterator[dict[str, Any]]:
        for line in BytesIO(block):
            self.offset += len(line)
            try:
                row = self.parse(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row
