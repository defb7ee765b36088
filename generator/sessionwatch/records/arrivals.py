"""When each delivery reached this machine. A teammate's lesson arrives with a pull, some time after its approval."""

from __future__ import annotations

from sessionwatch.core import local_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project

WITH_APPROVAL = ""  # as a time: whenever the store says that the lesson was approved
RULE_FILE = "rule"  # as a key: the lesson's rule. A trigger's key is a hash.
_NOTE = "arrivals.json"


class Arrival:
    def __init__(self, time: str, noticed: str) -> None:
        self.time = time
        self.noticed = noticed  # from then on, the log is known to hold whatever the delivery did


def load_arrivals(project: Project) -> dict[str, dict[str, Arrival]]:
    """Return the arrivals by lesson, and then by delivery. A damaged entry is left out."""
    arrivals: dict[str, dict[str, Arrival]] = {}
    for lesson, deliveries in local_state.load(project, _NOTE).items():
        if not isinstance(deliveries, dict):
            continue
        arrivals[lesson] = {}
        for key, row in deliveries.items():
            if isinstance(row, list) and len(row) == 2:
                arrivals[lesson][key] = Arrival(str(row[0]), str(row[1]))
    return arrivals


def save_arrivals(project: Project, arrivals: dict[str, dict[str, Arrival]]) -> None:
    note = {}
    for lesson, deliveries in arrivals.items():
        note[lesson] = {key: [arrival.time, arrival.noticed] for key, arrival in deliveries.items()}
    local_state.save(project, _NOTE, note)
