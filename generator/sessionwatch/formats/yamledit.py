"""Change a YAML file by rewriting only the lines whose values changed, so that comments and layout survive.

A round-trip YAML library would do this too, but is 15 times slower on a large store.
"""

import json
import re
from typing import Any

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats.yamlfile import Mapping, Sequence, Span, dump_yaml, is_json, parse_yaml

_LINE_BREAK = re.compile("(?<=[\n\x85\u2028\u2029])")  # as the parser counts lines
COMMENT = re.compile(r"""(?:^|\s)(#.*)|"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'""", re.MULTILINE)


class Revision(dict[str, Any]):
    """A list item's new value, which knows the item that it replaces."""

    def __init__(self, fields: dict[str, Any], original: object) -> None:
        super().__init__(fields)
        self.original = original


def edit_yaml(text: str, old: Any, new: dict[str, Any]) -> str:
    """`text`, which parsed as `old`, changed to hold `new`."""
    if is_json(text) and not isinstance(old, Mapping):
        return json.dumps(new, indent=2, ensure_ascii=False) + "\n"
    if _is_block(old, Mapping):
        editor = _Editor(text)
        editor.edit_mapping(old, new)
        edited = "".join(line + added for line, added in zip(editor.lines, editor.after))
        if reads_as(edited, new):
            return edited
    # Aliases or an unusual layout defeated the edit. Write the file anew, with its comments at the top.
    return _comments(text) + dump_yaml(new)


def reads_as(text: str, document: dict[str, Any]) -> bool:
    """Whether an edit of the text has left it with this value."""
    try:
        return (parse_yaml(text, "") or {}) == document
    except BadFileError:
        return False


class _Editor:
    def __init__(self, text: str) -> None:
        self.lines = _LINE_BREAK.split(text.removesuffix("\n") + "\n")
        self.after = [""] * len(self.lines)  # what is added below each line, so that no line's number changes

    def edit_mapping(self, old: Mapping, new: dict[str, Any]) -> None:
        for key, span in old.spans.items():
            if key not in new:
                self._replace(span, "")
            elif _is_block(old[key], Sequence) and isinstance(new[key], list) and new[key]:
                self._edit_sequence(old[key], new[key])
            elif old[key] != new[key]:
                self._replace(span, dump_yaml({key: new[key]}))
        added = {key: value for key, value in new.items() if key not in old}
        if added:
            last = list(old.spans.values())[-1]
            self.after[last.last] += _indent(dump_yaml(added), last.start_column)

    def _edit_sequence(self, old: Sequence, new: list[Any]) -> None:
        """Items that stay must keep their order."""
        if old == new:
            return
        places = {id(item): place for place, item in enumerate(old)}
        column = max(self.lines[old.spans[0].first].rfind("-", 0, old.spans[0].start_column), 0)
        done = -1
        for item in new:
            place = places.get(id(getattr(item, "original", item)), -1)
            if place <= done:
                above = old.spans[done].last if done >= 0 else old.spans[0].first - 1
                self.after[above] += _indent(dump_yaml([item]), column)
                continue
            self._remove_items(old.spans[done + 1 : place], column)
            done = place
            if item != old[place] and _is_block(old[place], Mapping):
                self.edit_mapping(old[place], item)
            elif item != old[place]:
                self._replace(old.spans[place]._replace(start_column=column), dump_yaml([item]))
        self._remove_items(old.spans[done + 1 :], column)

    def _remove_items(self, spans: list[Span], column: int) -> None:
        for span in spans:
            self._replace(span._replace(start_column=column), "")

    def _replace(self, span: Span, text: str) -> None:
        """Put `text` in the place of a span. Comments inside the span stay."""
        old = self.lines[span.first : span.last + 1]
        lead, tail = old[0][: span.start_column], old[-1][span.end_column :].rstrip()
        comments = _comments("".join([*old[:-1], old[-1][: span.end_column]]))
        if tail and text.count("\n") == 1:
            text = text.rstrip("\n") + tail + "\n"
        else:
            comments += _comments(tail)
        self.lines[span.first : span.last + 1] = [""] * len(old)
        if text or lead.strip():  # the lead may hold the dash of a list item
            self.lines[span.first] = lead + (_indent(text, len(lead))[len(lead) :] or "\n")
        self.lines[span.first] += _indent(comments, len(lead))


def _is_block(value: Any, kind: type[Mapping] | type[Sequence]) -> bool:
    return isinstance(value, kind) and not value.inline and bool(getattr(value, "spans", None))


def _indent(text: str, columns: int) -> str:
    return "".join(" " * columns + line + "\n" for line in text.split("\n")[:-1])


def _comments(text: str) -> str:
    """The comments in the text, a line each."""
    return "".join(f"{match[1]}\n" for match in COMMENT.finditer(text) if match[1])
