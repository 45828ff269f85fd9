"""The comparison as Markdown."""

from collections.abc import Sequence

from clients import Client
from findings import Failure, Findings, Outcome, held, search_capacity
from loads import HUNDRED, TEN_THOUSAND, THOUSAND, THOUSAND_SLOW, Streams
from stream_trial import StreamTrial, kb_per_stream
from trial import FULL_CORE, Start, Window

LOADS = (HUNDRED, THOUSAND_SLOW, THOUSAND, TEN_THOUSAND)
MOST_WAITING_SHARE = 0.1
Entry = tuple[Client, Findings]


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(heads), "|" + "---|" * len(heads), *map(line, rows)])


def figure(value: float | None, decimals: int) -> str:
    # Adding zero drops the sign of a value that rounds to it.
    return "" if value is None else f"{round(value, decimals) + 0.0:,.{decimals}f}"


def why_not(outcome: Outcome | None) -> str:
    if not isinstance(outcome, Failure):
        return "not measured"
    return outcome.reason.replace("<", "&lt;").replace("`", "'").replace("[", "\\[")


def was_disturbed(client: Client, window: Window) -> bool:
    """By the server, since a client's own processes keep each other waiting, as nginx does it."""
    return window.server_waiting_share > MOST_WAITING_SHARE and not client.uses_tls


def stream_row(client: Client, findings: Findings, load: Streams) -> list[str]:
    trial, start = findings.at(load), findings.outcomes.get("start")
    if not isinstance(trial, StreamTrial):
        return [client.title, *[""] * 6, why_not(trial)]
    cpu_us = kb = None
    if not trial.shortfall:
        cpu_us = trial.cpu_us_per_event
        # With few streams, all else that grows would be put down to them.
        if isinstance(start, Start) and load.streams >= THOUSAND.streams:
            kb = kb_per_stream(trial, start, load)
    notes = [
        trial.shortfall,
        "core full" if trial.busy_share > FULL_CORE else None,
        "machine busy" if was_disturbed(client, trial) else None,
        "errors include nginx" if client.uses_tls else None,
        None if client.has_even_gaps else "random gaps",
    ]
    return [
        *(client.title, figure(cpu_us, 1), figure(trial.ttft_error_ms, 2)),
        *(figure(trial.itl_error_ms, 3), figure(trial.itl_p99_error_ms, 1)),
        *(figure(trial.schedule_error_p99_ms, 2), figure(kb, 1), "; ".join(filter(None, notes))),
    ]


def capacity_cell(findings: Findings) -> str:
    if not (found := search_capacity(findings.at)):
        return "not measured"
    good, bad = found
    if not bad:
        return f"{good.events_per_s:,} or more" if good else ""
    above = findings.at(bad)
    if not good:
        trial = held(above)
        reason = above.shortfall if isinstance(above, StreamTrial) else why_not(above)
        reason = f"off by {figure(trial.ttft_error_ms, 1)} ms" if trial else reason
        return f"none; at {bad.events_per_s:,}: {reason}"
    is_servers = isinstance(above, Failure) and above.is_servers
    return f"{good.events_per_s:,}" + (" or more (server's limit)" if is_servers else "")


def plain_cells(client: Client, outcome: Outcome | None) -> list[str]:
    if not client.sends_plain:
        return ["", ""]
    if not isinstance(outcome, Window):
        return [why_not(outcome), ""]
    notes = ["server's limit"] * outcome.is_server_bound
    notes += ["streamed"] * (not client.can_send_unstreamed)
    notes += ["machine busy"] * was_disturbed(client, outcome)
    rate = figure(outcome.requests_per_s, 0) + (f" ({', '.join(notes)})" if notes else "")
    return [rate, figure(outcome.requests_per_cpu_s, 0)]


def summary_row(client: Client, findings: Findings) -> list[str]:
    start = findings.outcomes.get("start")
    first = figure(start.first_request_ms, 0) if isinstance(start, Start) else why_not(start)
    return [
        *(client.title, findings.version, capacity_cell(findings) if client.has_capacity else ""),
        first if client.sends_streams else "",
        *plain_cells(client, findings.outcomes.get("plain")),
    ]


def markdown(entries: Sequence[Entry], absent: Sequence[tuple[Client, str]]) -> str:
    heads = ["Client", "Version", "Events/s with TTFT within 1 ms", "First request, ms"]
    heads += ["One-token requests/s", "The same per CPU second"]
    rows = [summary_row(*entry) for entry in entries]
    rows += [[client.title, reason, *[""] * 4] for client, reason in absent]
    tables = [table(heads, rows)]
    heads = ["CPU per event, µs", "Mean TTFT error, ms", "Mean ITL error, ms", "p99 ITL error, ms"]
    heads += ["p99 schedule error, ms", "KB a stream", "Notes"]
    streamers = [entry for entry in entries if entry[0].sends_streams]
    for load in LOADS:
        if any(findings.at(load) for _, findings in streamers):
            rows = [stream_row(*entry, load) for entry in streamers]
            tables.append(table([str(load), *heads], rows))
    return "\n\n".join(tables)
