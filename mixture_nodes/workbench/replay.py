"""The nodes' answers for a recording, from the nodes' own code."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..anomaly.monitor import Anomalies, AnomalyMonitor
from ..contact.tracker import Contacts, ContactTracker
from ..errors import InputError
from ..model_file import shared_frames
from ..recordings.output import inert, seconds, write_rows
from ..settings.parameters import Inputs
from ..signals.pipeline import Needs
from ..signals.samples import Readings, Status

STATUS_NAMES = [status.name.lower() for status in Status]


@dataclass(frozen=True)
class Answers:
    """Some readings, and what each job made of them."""

    readings: Readings
    contacts: Contacts | None
    anomalies: Anomalies | None


class Replay:
    """A tracker, a monitor or both, on the same readings."""

    def __init__(self, tracker: ContactTracker | None, monitor: AnomalyMonitor | None) -> None:
        self.tracker, self.monitor = tracker, monitor
        jobs: list[Any] = [job for job in (tracker, monitor) if job]
        self.settings: Inputs = jobs[0].settings
        for name in (declared.name for declared in fields(Inputs)):
            if getattr(self.settings, name) != getattr(jobs[-1].settings, name):
                raise InputError(
                    f'the two nodes differ in {name}; set it under /**, or run each alone'
                )
        needs = [job.needs for job in jobs]
        self.needs = Needs(
            any(each.wrench for each in needs),
            any(each.motion for each in needs),
            tuple(dict.fromkeys(name for each in needs for name in each.extra)),
            shared_frames([each.frames for each in needs], ['one model', 'the other']),
            tracker is not None,
        )

    def step(self, readings: Readings) -> Answers:
        """Take the next readings."""
        contacts = self.tracker.step(readings) if self.tracker else None
        return Answers(readings, contacts, self.monitor.step(readings) if self.monitor else None)

    def write_table(self, path: Path | None, answers: Iterable[Answers]) -> None:
        """Write CSV, to standard output if there is no path."""
        header = ['time', 'status']
        if self.tracker:
            header += ['state', *(f'p_{name}' for name in self.tracker.model.states)]
        if self.monitor:
            header += ['anomaly', 'score', 'threshold', 'reason']
        write_rows(path, header, (row for batch in answers for row in _rows(batch)))

    def write_bag(self, path: Path, answers: Iterable[Answers]) -> None:
        """Write the messages that the nodes would have published."""
        from ..recordings.bag_writer import write_bag

        with write_bag(path) as bag:
            for batch in answers:
                readings, contacts, anomalies = batch.readings, batch.contacts, batch.anomalies
                for row, stamp in enumerate(readings.stamps.tolist()):
                    common = {
                        'header': {
                            'stamp': {'sec': stamp // 10**9, 'nanosec': stamp % 10**9},
                            'frame_id': '',
                        },
                        'status': {
                            'code': int(readings.codes[row]),
                            'reason': readings.reasons[row],
                        },
                    }
                    if contacts and self.tracker:
                        own = dict(
                            zip(
                                ('probabilities', 'state', 'time_in_state'),
                                (c[row] for c in contacts),
                            )
                        )
                        message = {**common, **own, 'names': self.tracker.model.states}
                        bag.message(
                            '/contact_tracker/state',
                            'mixture_nodes/msg/ContactState',
                            stamp,
                            message,
                        )
                    if anomalies and self.monitor:
                        names = 'anomalous', 'score', 'threshold', 'reason', 'shares'
                        own = dict(zip(names, (column[row] for column in anomalies)))
                        message = {**common, **own, 'features': self.monitor.features}
                        bag.message(
                            '/anomaly_monitor/anomaly', 'mixture_nodes/msg/Anomaly', stamp, message
                        )


def _rows(answers: Answers) -> Iterator[tuple]:
    readings, contacts, anomalies = answers.readings, answers.contacts, answers.anomalies
    columns: list[Iterable] = [
        map(seconds, readings.stamps.tolist()),
        map(STATUS_NAMES.__getitem__, readings.codes.tolist()),
    ]
    if contacts:
        columns += [map(inert, contacts.states), *contacts.state_probs.T.round(9).tolist()]
    if anomalies:
        columns += [map(int, anomalies.anomalous), anomalies.scores.round(6).tolist()]
        columns += [anomalies.thresholds.round(6).tolist(), map(inert, anomalies.reasons)]
    return zip(*columns)
