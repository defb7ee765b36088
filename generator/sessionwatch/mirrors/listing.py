"""Which files of a skill may be copied. They are listed before any is read, so that git is asked only once."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import TEMPORARY_SUFFIX
from sessionwatch.core.text import read_bytes
from sessionwatch.formats import frontmatter
from sessionwatch.mirrors.skill import LITTER, AuthoredSkill, File, Source, decode_skill, is_executable, is_within


class _Place(NamedTuple):
    """A file or folder. If git ignores it or any link on the way to it, it is not for everyone's eyes."""

    real: str
    links: tuple[str, ...] = ()

    def paths(self) -> tuple[str, ...]:
        return (self.real, *self.links)

    def enter(self, name: str, is_link: bool) -> _Place:
        path = os.path.join(self.real, name)
        if is_link:
            return _Place(os.path.realpath(path), (*self.links, path))
        return _Place(path, self.links)


@dataclass
class Listing:
    source: Source
    main: _Place
    others: dict[str, tuple[_Place, bool]] = field(default_factory=dict)  # and whether each is executable
    warnings: list[str] = field(default_factory=list)

    def paths(self) -> Iterator[str]:
        yield from self.main.paths()
        for place, _ in self.others.values():
            yield from place.paths()

    def read(self, ignored: Collection[str]) -> AuthoredSkill:
        """Read the skill, leaving out what git ignores. A skill that it ignores whole is read whole, as private."""
        label = self.source.label
        text = decode_skill(read_bytes(self.main.real) or b"", label, self.warnings.append)
        skill = AuthoredSkill(self.source, frontmatter.parse(text, label))
        skill.is_private = any(path in ignored for path in self.main.paths())
        for name, (place, executable) in self.others.items():
            if skill.is_private or not any(path in ignored for path in place.paths()):
                skill.files[name] = File(read_bytes(place.real) or b"", executable)
        return skill


def list_skill(source: Source) -> Listing:
    folder = _Place(source.root)
    for name in source.folder.split("/"):
        folder = folder.enter(name, os.path.islink(os.path.join(folder.real, name)))
    is_link = os.path.islink(os.path.join(folder.real, source.main_file))
    listing = Listing(source, folder.enter(source.main_file, is_link))
    if is_link and not _may_follow(listing.main.real, source):
        cause = "is a link that is broken or leads outside the project"
        raise BadFileError(Problem(source.label, 0, cause, "Replace it with a real file."))
    _add_files(listing, "", (folder,))
    return listing


def _add_files(listing: Listing, prefix: str, entered: tuple[_Place, ...]) -> None:
    with os.scandir(entered[-1].real) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        name = prefix + entry.name
        if entry.name in LITTER or name.lower() == "skill.md" or name.endswith(TEMPORARY_SUFFIX):
            continue
        place = entered[-1].enter(entry.name, entry.is_symlink())
        if entry.is_symlink() and (_loops(place, entered) or not _may_follow(place.real, listing.source)):
            shown = f"{listing.source.folder}/{name}"
            listing.warnings.append(f"{shown} is left out: the link is broken, loops or leads outside the project.")
        elif entry.is_dir():
            _add_files(listing, f"{name}/", (*entered, place))
        elif entry.is_file():
            listing.others[name] = (place, is_executable(entry))


def _loops(place: _Place, entered: tuple[_Place, ...]) -> bool:
    return any(is_within(folder.real, place.real) for folder in entered)


def _may_follow(real: str, source: Source) -> bool:
    """Following any link would let a cloned repository copy a private key into a file that gets committed."""
    inside = any(is_within(real, os.path.realpath(folder)) for folder in (source.path, source.root))
    return inside and os.path.exists(real) and ".git" not in real.split(os.sep)
