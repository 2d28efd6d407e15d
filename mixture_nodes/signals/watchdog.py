"""Notices, by a steady clock, what stamps cannot show: that no good readings are coming."""

from .pipeline import Pipeline
from .samples import Status
from .timeline import MOST_SKEW, SECOND

Verdict = tuple[Status, str]

NOTICE_SHARE = 0.7  # Of the timeout. Samples are seen up to a reading late, which takes the rest.
SKEW_GRACE_S = 0.05
CRAWL_S = 0.6  # Slower than this between readings is no slow playback.
POLL_S = 0.0007
FAST_NS = 2_500_000  # Samples this close together need no looking early.


class Watchdog:
    """Watches a live pipeline. `topics` names each stream's topic."""

    def __init__(self, pipeline: Pipeline, topics: dict[str, str]) -> None:
        self.pipeline, self.topics = pipeline, topics
        self.progressed_at: dict[str, float] = {}
        self._heard_at: dict[str, float] = {}
        self._objections: dict[str, str] = {}
        self._accepted = dict.fromkeys(pipeline.streams, 0)
        self._aligned_at = self._deadline = 0.0
        self._closed_at = float('inf')
        self._ahead = 0

    def heard(self, stream: str, now: float, objection: str = '') -> None:
        """Note that messages came, and why the pipeline refused them if it did."""
        self._heard_at[stream], self._objections[stream] = now, objection

    def verdict(self, now: float, closed: bool = False) -> Verdict | None:
        """What is wrong, if anything. `closed` says that this round of samples gave readings."""
        pipeline, found = self.pipeline, []
        self._deadline = now + 1
        for stream, line in pipeline.windows.timelines.items():
            if line.accepted not in (0, self._accepted[stream]):
                self.progressed_at[stream] = now
            self._accepted[stream] = line.accepted
            patience = NOTICE_SHARE * line.patience / SECOND
            deadline = self.progressed_at.get(stream, -1e9) + patience
            self._deadline = min(self._deadline, deadline)
            if now >= deadline:
                found.append(
                    self._explain(stream, now - self._heard_at.get(stream, -1e9) < patience / 2)
                )
        behind, ahead = pipeline.windows.newest()
        # Queues are emptied in turn, so in fast playback the last is well ahead of the first. A
        # topic on the same clock has at least caught up with where the others were a round ago.
        skew, lag, self._ahead = ahead - behind, self._ahead - behind, ahead
        if skew <= MOST_SKEW or found:
            self._aligned_at = now
        elif now - self._aligned_at > SKEW_GRACE_S and lag > MOST_SKEW:
            topics = ' and '.join(self.topics[stream] for stream in pipeline.streams)
            cause = f'the stamps of {topics} are {skew / SECOND:.1f} s apart'
            found.append((Status.INVALID, f'{cause}; use one clock, or set stamps to arrival'))
        if closed or found or self._closed_at > now:
            self._closed_at = now
        if now - self._closed_at > max(CRAWL_S, 3 / pipeline.settings.rate_hz):
            found.append((Status.STALE, 'samples come, but their stamps hardly advance'))
        if found:
            pipeline.windows.drop_backlog(2 * SECOND)
        return max(found, key=lambda verdict: verdict[0], default=None)

    def _explain(self, stream: str, still_heard: bool) -> Verdict:
        pipeline, topic = self.pipeline, self.topics[stream]
        hint = pipeline.sources[stream].hint
        if objection := self._objections.get(stream):
            return Status.INVALID, objection
        if stream in self.progressed_at:
            if still_heard and not hint:
                return (
                    Status.INVALID,
                    f'the stamps of {topic} do not advance; set stamps to arrival',
                )
            return Status.STALE, hint if still_heard else f'{topic} has gone silent'
        if hint:
            return Status.INVALID, hint
        if stream == 'joints' and stream in self._heard_at and not pipeline.urdf:
            return Status.WAITING, f'waiting for {self.topics["urdf"]}; or set urdf or pose_topic'
        return Status.WAITING, f'waiting for {topic}'

    def until_next_reading(self, now: float, just_closed: bool) -> float:
        """Seconds until the sample that closes the next reading is due, or silence would be."""
        windows = self.pipeline.windows
        period, wait = windows.period, 0
        for line in windows.timelines.values():
            if windows.next_close and line.last and line.stretches[0].settled < windows.next_close:
                step = line.sample_period
                due = -((line.last - windows.next_close) // step) * step
                # A slow topic's phase is known only by sometimes looking too early.
                early = step * 7 // 8 if not just_closed else step // 8 if step > FAST_NS else 0
                wait = max(wait, due - early)
        if not wait:  # Every topic is slow, or none has started.
            wait = period // 4
        return min(max(wait / SECOND, POLL_S), period / SECOND, max(self._deadline - now, POLL_S))
