"""Streams at a constant rate, timed with as little work as Locust allows. Writes result.json."""

import json
import time
from array import array
from pathlib import Path
from statistics import fmean
from typing import Any

from gevent import sleep
from gevent.pool import Group
from locust import FastHttpUser, events, task

try:
    from orjson import loads
except ImportError:
    from json import loads

ttfts_s = array("d")
gaps_s = array("d")


def add_options(parser: Any) -> None:
    parser.add_argument("--requests-per-s", type=float)
    for name in ("--requests", "--prompt-tokens", "--output-tokens"):
        parser.add_argument(name, type=int)


events.init_command_line_parser.add_listener(add_options)


def write_result() -> None:
    result = {
        "ok": len(ttfts_s),
        "output_tokens": len(ttfts_s) + len(gaps_s),
        "ttft_mean_ms": 1000 * fmean(ttfts_s),
        "itl_mean_ms": 1000 * fmean(gaps_s),
        "itl_p99_ms": 1000 * sorted(gaps_s)[len(gaps_s) * 99 // 100],
    }
    Path("result.json").write_text(json.dumps(result))


class Streamer(FastHttpUser):  # type: ignore[misc]
    """Locust has no open loop, so its one user starts a greenlet for each request."""

    concurrency = 20_000

    def stream(self, body: str) -> None:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        sent_s, last_s = time.perf_counter(), None
        response = self.client.post("/v1/completions", data=body, headers=headers, stream=True)
        # Locust's iter_lines waits for 1,024 bytes, which would hold tokens back.
        read_until = response.stream.readline
        while event := read_until(b"\n\n"):
            now_s = time.perf_counter()
            if event.startswith(b"data: {") and loads(event[6:])["choices"]:
                if last_s is None:
                    ttfts_s.append(now_s - sent_s)
                else:
                    gaps_s.append(now_s - last_s)
                last_s = now_s

    @task  # type: ignore[untyped-decorator]
    def send_all(self) -> None:
        options = self.environment.parsed_options
        body = json.dumps(
            {
                "model": "sim",
                "prompt": "word " * options.prompt_tokens,
                "max_tokens": options.output_tokens,
                "stream": True,
                "stream_options": {"include_usage": True},
            }
        )
        streams, start_s = Group(), time.perf_counter()
        try:
            for index in range(options.requests):
                if (wait_s := start_s + index / options.requests_per_s - time.perf_counter()) > 0:
                    sleep(wait_s)
                streams.spawn(self.stream, body)
            streams.join()
            write_result()
        finally:
            self.environment.runner.quit()
