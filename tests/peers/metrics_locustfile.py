"""A small user for the real Locust, which reports the metrics that `throng compat locust` has."""

import itertools
import json
import time
from typing import Any

from locust import HttpUser, events

slots = itertools.count(1)
state: dict[str, Any] = {"served": set()}


def add_flags(parser: Any) -> None:
    parser.add_argument("--provider")
    parser.add_argument("-m", "--model")
    parser.add_argument("-o", "--max-tokens", type=int)
    parser.add_argument("--prompt-text")
    parser.add_argument("--qps", type=float)
    parser.add_argument("--burst", type=float)


events.init_command_line_parser.add_listener(add_flags)


def report(name: str, value: float, size: int = 0) -> None:
    events.request.fire(request_type="METRIC", name=name, response_time=value, response_length=size)


def ask(user: Any, options: Any) -> None:
    body = {
        "model": options.model,
        "prompt": options.prompt_text,
        "max_tokens": options.max_tokens,
        "stream": True,
    }
    text, first_ms = "", 0.0
    usage: dict[str, int] = {}
    began = time.perf_counter()
    # So that the request is booked when it ends, and not with its headers.
    with user.client.post("/v1/completions", json=body, stream=True, catch_response=True) as reply:
        for line in reply.iter_lines(None):
            if line.startswith(b"data: {"):
                event = json.loads(line.removeprefix(b"data: "))
                text += "".join(choice["text"] for choice in event["choices"])
                usage = event.get("usage") or usage
                if text and not first_ms:
                    first_ms = 1000 * (time.perf_counter() - began)
    total_ms = 1000 * (time.perf_counter() - began)
    tokens = usage["completion_tokens"]
    report("time_to_first_token", first_ms)
    report("total_latency", total_ms)
    report("latency_per_char", (total_ms - first_ms) / len(text), len(text))
    report("latency_per_token", (total_ms - first_ms) / tokens, tokens)
    report("overall_latency_per_token", total_ms / tokens, tokens)
    report("num_tokens", tokens)
    report("prompt_tokens", usage["prompt_tokens"])


def take_turn(user: Any) -> None:
    options = user.environment.parsed_options
    ask(user, options)
    awaited = 1 if options.qps else options.num_users
    if len(state["served"]) < awaited:
        state["served"].add(user)
        if len(state["served"]) == awaited:
            user.environment.stats.reset_all()


class Asker(HttpUser):  # type: ignore[misc]
    tasks = (take_turn,)

    def on_start(self) -> None:
        state.setdefault("began", time.monotonic())
        self.due = time.monotonic()
        if self.environment.parsed_options.qps:
            self.wait()

    def wait_time(self) -> float:
        options = self.environment.parsed_options
        if options.qps:
            self.due = state["began"] + next(slots) / options.qps
        else:
            self.due += options.burst
        return max(self.due - time.monotonic(), 0)
