"""What the clients are asked to send."""

import math
from dataclasses import dataclass

PROMPT_TOKENS = 256
PLAIN_BODY = '{"model":"sim","prompt":"Hello","max_tokens":1}'
SETTLE_S = 0.5


@dataclass(frozen=True)
class Streams:
    """Requests at a constant rate, which keep this many streams open once the first has ended."""

    streams: int
    events_per_s: int
    output_tokens: int
    window_s: float = 4.0

    def __post_init__(self) -> None:
        if math.gcd(self.output_tokens, self.slots) != 1:
            raise ValueError("several streams would have their events at the same instants")

    def __str__(self) -> str:
        return f"{self.streams:,} streams, {self.events_per_s:,} events/s"

    @property
    def slots(self) -> int:
        """For events in one token gap.

        Request i starts i * output_tokens slots in. With one slot more than the round number
        of streams, each gets its own, and no gap is a whole number of a coarse timer's ticks.
        """
        return self.streams + 1

    @property
    def gap_s(self) -> float:
        return self.slots / self.events_per_s

    @property
    def requests_per_s(self) -> float:
        return self.events_per_s / self.output_tokens

    @property
    def request_s(self) -> float:
        return self.output_tokens * self.gap_s

    @property
    def sending_s(self) -> int:
        """Even, so that half a request a second adds up to whole ones."""
        return 2 * math.ceil((self.request_s + self.window_s + 2 * SETTLE_S) / 2)

    @property
    def requests(self) -> int:
        return round(self.sending_s * self.requests_per_s)


@dataclass(frozen=True)
class Users:
    """Each sends its next request as soon as its last has ended."""

    users: int
    prompt_tokens: int
    output_tokens: int
    requests: int | None  # None: as many as the client can send

    @property
    def is_plain(self) -> bool:
        return self.output_tokens == 1


Load = Streams | Users


def at_usual_pace(streams: int) -> Streams:
    """50 tokens a second each."""
    return Streams(streams, events_per_s=50 * streams, output_tokens=200)


def prompt_tokens(load: Load) -> int:
    return load.prompt_tokens if isinstance(load, Users) else PROMPT_TOKENS


HUNDRED = at_usual_pace(100)
THOUSAND = at_usual_pace(1_000)
# Few clients can hold 50,000 events a second, but most can hold this.
THOUSAND_SLOW = Streams(1_000, events_per_s=5_000, output_tokens=40, window_s=2.9)
# A request of 200 tokens would take 40 s here.
TEN_THOUSAND = Streams(10_000, events_per_s=50_000, output_tokens=50, window_s=2.9)
ONE_USER = Users(1, PROMPT_TOKENS, output_tokens=200, requests=2)
PLAIN = Users(50, prompt_tokens=1, output_tokens=1, requests=None)
