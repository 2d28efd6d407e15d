"""Notices, by a steady clock, what stamps cannot show: that no good readings are coming."""

from .pipeline import Pipeline
from .samples import Status
from .timeline import MOST_SKEW, SECOND

Verdict = tuple[Status, str]

NOTICE_SHARE = 0.7  # Of the timeout. Samples are seen up to a reading late, which takes the rest.
SKEW_GRACE_S = 0.05
POLL_S = 0.0007


class Watchdog:
    """Watches a live pipeline. `topics` names each stream's topic."""

    def __init__(self, pipeline: Pipeline, topics: dict[str, str]) -> None:
        self.pipeline, self.topics = pipeline, topics
        self.progressed_at: dict[str, float] = {}
        self._heard_at: dict[str, float] = {}
        self._objections: dict[str, str] = {}
        self._accepted = dict.fromkeys(pipeline.streams, 0)
        self._aligned_at = self._deadline = 0.0

    def heard(self, stream: str, now: float, objection: str = '') -> None:
        """Note that messages came, and why the pipeline refused them if it did."""
        self._heard_at[stream], self._objections[stream] = now, objection

    def verdict(self, now: float) -> Verdict | None:
        """What is wrong, if anything. Call it after each round of `heard`."""
        pipeline, found = self.pipeline, []
        self._deadline = now + 1
        for stream, line in pipeline.windows.timelines.items():
            if line.accepted != self._accepted[stream]:
                self._accepted[stream], self.progressed_at[stream] = line.accepted, now
            patience = NOTICE_SHARE * line.patience / SECOND
            deadline = self.progressed_at.get(stream, -1e9) + patience
            self._deadline = min(self._deadline, deadline)
            if now >= deadline:
                found.append(
                    self._explain(stream, now - self._heard_at.get(stream, -1e9) < patience / 2)
                )
        skew = pipeline.windows.skew()
        if skew <= MOST_SKEW or found:
            self._aligned_at = now
        elif now - self._aligned_at > SKEW_GRACE_S:
            topics = ' and '.join(self.topics[stream] for stream in pipeline.streams)
            cause = f'the stamps of {topics} are {skew / SECOND:.1f} s apart'
            found.append((Status.INVALID, f'{cause}; use one clock, or set stamps to arrival'))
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
        lines = [line for line in windows.timelines.values() if line.last is not None]
        period, wait = windows.period, 0.0
        if windows.next_close is not None and lines:
            for line in lines:
                step = line.sample_period
                if len(lines) == 1 or line.stretches[0].settled < windows.next_close:
                    due = -((line.last - windows.next_close) // step) * step  # type: ignore[operator]
                    # A slow topic's phase is known only by sometimes looking too early.
                    wait = max(
                        wait,
                        due - step // 8 * (step > 2_500_000)
                        if just_closed
                        else due - step * 7 // 8,
                    )
        return min(max(wait / SECOND, POLL_S), period / SECOND, max(self._deadline - now, POLL_S))
