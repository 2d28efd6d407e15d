"""A recording in a bag: which topics to read, and how their clocks line up."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..settings.config import make_settings
from ..settings.parameters import TOPIC_PARAMETERS, Inputs
from ..signals.timeline import MOST_SKEW
from ..signals.wire import TYPES, Decoder, decode_text
from .bag_files import BagFiles
from .labels import Labels
from .recording import Block, Recording

log = logging.getLogger(__name__)

STRING = 'std_msgs/msg/String'
TARGET = 'mixture_nodes/msg/ImpedanceTarget'
COMPENSATED = '/compensated_wrench'
LABEL_NAMES = ('state', 'label', 'true_state')
HEAD_MESSAGES = 200


class Bag(Recording):
    """`topics` has the topic of each stream. One left at its default is found by its type."""

    def __init__(self, path: Path, settings: Inputs) -> None:
        super().__init__(path, settings)
        self.files = BagFiles(path)
        defaults = make_settings(Inputs, {'robot': settings.robot})
        for stream, parameter in TOPIC_PARAMETERS.items():
            name = getattr(settings, parameter)
            candidates = self._of_type(TYPES[stream])
            if stream == 'pose':
                candidates = [t for t in candidates if name or 'target' not in t]
            options = _called(name, candidates)
            if not options and name == getattr(defaults, parameter):
                options = candidates
            if len(options) > 1:
                options = [topic for topic in options if self.counts[topic]]
            if len(options) == 1:
                self.topics[stream] = options[0]
            elif stream == 'pose' and name != defaults.pose_topic:
                raise InputError(self.lacks(stream))
        self.streams = list(self.topics)
        if self.topics.get('wrench', '').endswith(COMPENSATED):
            names = 'wrench_sign', 'payload_mass_kg', 'wrench_bias', 'tare_on_start'
            self.settings = replace(settings, **{name: getattr(Inputs, name) for name in names})
        strings = self._of_type(STRING)
        described = _called(settings.robot_description_topic, strings)
        described = described or _called('robot_description', strings)
        if len(described) == 1 and not settings.urdf:
            self.urdf = next((text for _, text in self._texts(described[0])), '')

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each topic's number of messages."""
        return self.files.counts()

    def lacks(self, stream: str) -> str:
        kind = TYPES.get(stream, stream).rpartition('/')[2]
        listing = [f'{t} ({self.files.types[t]}, {n} messages)' for t, n in self.counts.items()]
        listing.sort(key=lambda entry: not any(name in entry for name in TYPES.values()))
        has = ', '.join(listing[:25]) + f' and {len(listing) - 25} more' * (len(listing) > 25)
        if stream not in TOPIC_PARAMETERS:
            return f"{self.path} is a bag, and a feature is a table's column; it has {has}"
        return (
            f'{self.path} has no single {kind} topic to use; '
            f'choose one with {TOPIC_PARAMETERS[stream]}, '
            f'or record one. It has {has or "no topics"}'
        )

    def blocks(self, streams: Sequence[str]) -> Iterator[Block]:
        shifts = self._clocks[1]
        for block in self._decoded([stream for stream in streams if stream in shifts]):
            lined_up = []
            for stream, samples, recorded in block:
                use_header, shift = shifts[stream]
                stamps = (samples.stamps if use_header else recorded) + shift
                lined_up.append((stream, replace(samples, stamps=stamps)))
            self.progress = self.files.progress
            yield lined_up

    def own_labels(self) -> Labels | None:
        strings, name = self._of_type(STRING), self.settings.label_topic
        topics = [
            t for wanted in ([name] if name else LABEL_NAMES) for t in _called(wanted, strings)
        ]
        if len(topics) > 1 or (name and not topics):
            raise InputError(
                f'{self.path} has the String topics {", ".join(strings) or "(none)"}; '
                'set label_topic to the one with the states'
            )
        texts = list(self._texts(topics[0])) if topics else []
        if not texts:
            return None
        times, names = zip(*texts)
        return Labels(np.array(times) + self._clocks[0], np.array(names, dtype=object))

    def targets(self) -> tuple[Array, Array] | None:
        topics = self._of_type(TARGET)
        if len(topics) != 1:
            return None
        from .bag_writer import typestore

        stamps, rows = [], []
        for block in self.files.messages(topics):
            for time, raw in zip(*block[topics[0]]):
                target = typestore().deserialize_cdr(raw, TARGET)
                stamps.append(time + self._clocks[0])
                rows.append([target.phase, *target.stiffness[:3]])
        return (np.array(stamps), np.array(rows)) if rows else None

    def _of_type(self, kind: str) -> list[str]:
        # Bags from before Eloquent leave 'msg' out of a type's name.
        spellings = kind, kind.replace('/msg/', '/')
        return [topic for topic, spelt in self.files.types.items() if spelt in spellings]

    def _texts(self, topic: str) -> Iterator[tuple[int, str]]:
        for block in self.files.messages([topic]):
            yield from (
                (time, decode_text(raw, self.files.ros1)) for time, raw in zip(*block[topic])
            )

    def _decoded(self, streams: Sequence[str]) -> Iterator[list]:
        """Blocks of (stream, samples, times of recording)."""
        decoders = {stream: Decoder(stream, self.files.ros1) for stream in streams}
        for messages in self.files.messages([self.topics[stream] for stream in streams]):
            block = []
            for stream, decode in decoders.items():
                times, raws = messages.get(self.topics[stream], ([], []))
                try:
                    parts = decode(raws)
                except InputError as error:
                    raise InputError(f'{self.path}: {error}') from None
                edges = np.cumsum([len(part.stamps) for part in parts])
                pieces = np.split(np.array(times, dtype=np.int64), edges)
                block += [(stream, part, recorded) for part, recorded in zip(parts, pieces)]
            yield block

    @cached_property
    def _clocks(self) -> tuple[int, dict[str, tuple[bool, int]]]:
        """How far stamps are ahead of the bag's time, and each stream's (use header, shift)."""
        heads: dict[str, Array] = {stream: np.empty((0, 2), np.int64) for stream in self.streams}
        for count, block in enumerate(self._decoded(self.streams)):
            for stream, samples, recorded in block:
                pairs = np.column_stack([samples.stamps, recorded])
                heads[stream] = np.vstack([heads[stream], pairs])[:5000]
            fewest = min(map(len, heads.values()))
            if fewest >= HEAD_MESSAGES or (fewest > 1 and count > 8):
                break
        heads = {stream: head for stream, head in heads.items() if len(head)}
        stamped = {s: head for s, head in heads.items() if np.diff(head[:, 0]).any()}
        leads = {s: int(np.sort(h[:, 0] - h[:, 1])[len(h) // 2]) for s, h in stamped.items()}
        first = next(iter(stamped), None)
        lead = leads[first] if first else 0
        shifts = dict.fromkeys(heads, (False, lead))
        for stream, head in stamped.items():
            assert first
            apart = min(abs(leads[stream] - lead), abs(head[0, 0] - stamped[first][0, 0]))
            shifts[stream] = True, (lead - leads[stream]) * bool(apart > MOST_SKEW)
            if apart > MOST_SKEW:
                paces = [np.ptp(h[:, 0]) / max(np.ptp(h[:, 1]), 1) for h in (head, stamped[first])]
                if abs(paces[0] - paces[1]) > 0.1 * paces[1]:
                    raise InputError(
                        f'{self.path}: {self.topics[stream]} and {self.topics[first]} are '
                        'stamped by clocks that run at different speeds; '
                        'record with one use_sim_time for all'
                    )
                log.warning(
                    f'{self.path}: {self.topics[stream]} is stamped '
                    f'{-shifts[stream][1] / 1e9:+.1f} s '
                    f'from {self.topics[first]}, so they were lined up by time of recording.'
                )
        for stream in heads.keys() - stamped.keys():
            log.warning(
                f'{self.path}: the stamps of {self.topics[stream]} stand still, '
                'so the times of recording were used.'
            )
        return lead, shifts


def _called(name: str, topics: list[str]) -> list[str]:
    """The topic of that name, or else those of that name in some namespace."""
    name = '/' + name.strip('/')
    return [t for t in topics if t == name] or [t for t in topics if t.endswith(name)]
