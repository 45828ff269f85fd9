"""Makes a command take seconds. It changes only values that were valid."""

import re

RUN_TIME = r"(?<= )(-t|--run-time) \d+(s|m|min|h)?(?= |$)"
CHANGES = [
    (r"\b\d+[mh](?=:(users|qps)=)", "2s"),
    (r"--from \d+[mh]\b", "--from 1s"),
    (r"--to \d+[mh]\b", "--to 2s"),
    (r"(?<= )(--num[-_]prompts|-n) \d{3,}\b", r"\1 20"),
    (r"range_start_time_sec=\d+", "range_start_time_sec=1"),
]
# Variables, so that the command's own flags win.
FOR_A_SWEEP = "THRONG_RUN_TIME=3s THRONG_STEADY_STATE=1s THRONG_AUTO_POINTS=3"
FOR_A_SEARCH = "THRONG_RUN_TIME=7s THRONG_STEADY_STATE=3s THRONG_RESOLUTION=25%"
FOR_BOTH = "THRONG_STOP_TIMEOUT=3s THRONG_MAX_TOKENS=32"


def shortened(text: str) -> str:
    for pattern, replacement in CHANGES:
        text = re.sub(pattern, replacement, text)
    if text.startswith("throng search "):
        return f"{FOR_A_SEARCH} {FOR_BOTH} " + re.sub(RUN_TIME, r"\1 7s", text)
    if text.startswith("throng run ") and "--threshold" in text:
        # `compare` needs a steady state of five seconds.
        return "THRONG_STEADY_STATE=1s " + re.sub(RUN_TIME, r"\1 8s", text)
    text = re.sub(RUN_TIME, r"\1 3s", text)
    return f"{FOR_A_SWEEP} {FOR_BOTH} {text}" if text.startswith("throng sweep ") else text
