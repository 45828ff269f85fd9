"""`throng compat locust`, flag by flag and variable by variable."""

import pytest
import test_locust_runs
from flag_walk import Case, assert_covered, check, compat, native_plan

BASE = "locust"
URL = "http://127.0.0.1:9"
HOST = f"-H {URL}"
UNIFORM = "--max-tokens-distribution uniform"


def case(words, beside="", **what):
    return Case(words, f"{HOST} {beside}", **what)


def spellings(flags, variable, value, beside="", **what):
    """A case for each flag, and one for the variable. A switch has no value."""
    by_flag = [case(f"{flag} {value}".strip(), beside, **what) for flag in flags.split()]
    return [*by_flag, case("", beside, env={variable: value or "true"}, **what)]


def shown(flags, variable, value, test):
    beside = "--csv run" if "history" in flags else ""
    return spellings(flags, variable, value, beside, shown_by=test)


SCRIPT = [
    *(
        case(f"--provider {name}", sets={"provider": name})
        for name in ("fireworks", "vllm", "sglang", "openai", "anyscale")
    ),
    case("--provider together", sets={"provider": "together-legacy"}),
    case("--provider together", f"{HOST}/inference", sets={"endpoint": "/"}),
    case("--provider together", "--chat", sets={"provider": "together"}),
    case("--provider triton-infer", sets={"provider": "triton-infer", "model": "ensemble"}),
    case("--provider triton-generate", sets={"provider": "triton-generate", "model": "ensemble"}),
    case("--provider tgi", sets={"provider": "tgi", "model": "<unused>"}),
    case("--provider other", refusal="fireworks, vllm"),
    *spellings("-m --model", "MODEL", "qwen", sets={"model": "qwen"}),
    case("--model a,b", refusal="comma"),
    case("--chat", sets={"chat": True}),
    case("--no-chat", "--chat", sets={"chat": False}),
    case("--stream", "--no-stream", sets={"stream": True}),
    case("--no-stream", sets={"stream": False}),
    *spellings("-p --prompt-tokens", "PROMPT_TOKENS", "99", sets={"prompt_tokens": 99}),
    case("--prompt-tokens 99", "--prompt-chars 300", note="--prompt-chars gives"),
    case("--prompt-tokens 99", "--prompt-text hi", note="--prompt-text gives"),
    *spellings(
        "--prompt-chars", "PROMPT_CHARS", "300", sets={"prompt_chars": 300, "prompt_tokens": None}
    ),
    case("--prompt-chars 300", "--prompt-text hi", note="--prompt-text gives"),
    *spellings("--prompt-text", "PROMPT_TEXT", "hi", sets={"prompt_text": "hi", "dataset": None}),
    case("--prompt-text @a.jsonl", sets={"prompt_text": "@a.jsonl", "draw": "random"}),
    case("--prompt-randomize", sets={"prompt_randomize": True}),
    case("--no-prompt-randomize", "--prompt-randomize", sets={"prompt_randomize": False}),
    *spellings("-o --max-tokens", "MAX_TOKENS", "7", sets={"max_tokens": 7}),
    *spellings(
        "--max-tokens-distribution",
        "MAX_TOKENS_DISTRIBUTION",
        "normal",
        sets={"max_tokens_distribution": "normal", "length_rounding": "down"},
    ),
    *spellings(
        "--max-tokens-range", "MAX_TOKENS_RANGE", "0.5", UNIFORM, sets={"max_tokens_range": 0.5}
    ),
    case("--max-tokens-range 0.5", note="uniform or normal"),
    *spellings("--max-tokens-cap", "MAX_TOKENS_CAP", "70", sets={"max_tokens_cap": 70}),
    *spellings("-k --api-key", "API_KEY", "12345678", sets={"api_key": "***"}),
    case("--header a:b --header c:d", sets={"header": ["a: ***", "c: ***"]}),
    *spellings("--temperature", "TEMPERATURE", "0", sets={"temperature": 0}),
    case("--logprobs 0", sets={"logprobs": 0}),
    case("--n 3", sets={"n": 3}),
    case("-n 3", sets={"n": 3}),
    *spellings(
        "-pcml --prompt-cache-max-len",
        "PROMPT_CACHE_MAX_LEN",
        "9",
        "--provider fireworks",
        sets={"prompt_cache_max_len": 9},
    ),
    case("--prompt-cache-max-len 9", "--provider vllm", note="only Fireworks"),
    case("--qps 2.5", sets={"qps": 2.5, "first_gap": True, "spawn_jitter": None, "users": 1}),
    case("--qps-distribution uniform", "--qps 1", sets={"qps_distribution": "uniform"}),
    case("--qps-distribution uniform", note="needs --qps"),
    case("--burst 2.5", sets={"burst": "2.5s", "spawn_jitter": None}),
    case("--tokenizer words", sets={"tokenizer": "words"}),
    case("--show-response", shown_by="test_answers_are_shown_as_text"),
    case("--no-show-response", shown_by="test_answers_are_shown_as_text"),
    case("--summary-file runs.csv", shown_by="test_summaries_are_appended"),
]

MASTER = "--master --master-bind-host 127.0.0.1"
LOCUST = [
    Case(f"--host {URL}", sets={"host": URL}),
    Case(HOST, "-H http://127.0.0.1:7", sets={"host": URL}),
    Case("", env={"LOCUST_HOST": URL}, sets={"host": URL}),
    *spellings("-u --users", "LOCUST_USERS", "5", sets={"users": 5}),
    *spellings(
        "-r --spawn-rate", "LOCUST_SPAWN_RATE", "2.5", sets={"spawn_rate": 2.5, "spawn_batch": 2}
    ),
    case("--spawn-rate 0.5", sets={"spawn_rate": 0.5, "spawn_batch": 1}),
    *spellings("-t --run-time", "LOCUST_RUN_TIME", "1h30m10s", sets={"run_time": "1h30m10s"}),
    *spellings("-s --stop-timeout", "LOCUST_STOP_TIMEOUT", "9", sets={"stop_timeout": "9s"}),
    *shown("--headless", "LOCUST_HEADLESS", "", "test_the_table_comes_while_it_runs"),
    *shown("--only-summary", "LOCUST_ONLY_SUMMARY", "", "test_the_table_comes_while_it_runs"),
    *shown("--reset-stats", "LOCUST_RESET_STATS", "", "test_reset_stats_waits_for_the_last_user"),
    *shown("--csv", "LOCUST_CSV", "run", "test_every_output_has_its_layout"),
    *shown("--csv-full-history", "LOCUST_CSV_FULL_HISTORY", "", "test_every_output_has_its_layout"),
    case("--csv-full-history", refusal="needs --csv"),
    *shown("--exit-code-on-error", "LOCUST_EXIT_CODE_ON_ERROR", "0", "test_errors_are_failures"),
    *spellings(
        "--html", "LOCUST_HTML", "{u}_{r}_{t}.html", "-r 0.5 -t 1m", sets={"html": "1_0.5_60.html"}
    ),
    case("--profile night", sets={"metadata": ["profile=night"]}),
    *spellings("--processes", "LOCUST_PROCESSES", "3", sets={"workers": 3}),
    case("--processes -1", sets={"workers": "auto"}),
    case("--processes 2", "--worker", sets={"processes": 2}),
    case("--processes 2", "--master", refusal="keep one"),
    case("--processes 2", "--workers 2", refusal="keep one"),
    *spellings(
        "--master",
        "LOCUST_MODE_MASTER",
        "",
        sets={
            "master_bind_host": "*",
            "master_bind_port": 5557,
            "expect_workers": 1,
            "expect_workers_max_wait": "0s",
            "plaintext": True,
        },
    ),
    case("--master", "--worker", refusal="keep one"),
    *spellings(
        "--master-bind-host",
        "LOCUST_MASTER_BIND_HOST",
        "127.0.0.2",
        "--master",
        sets={"master_bind_host": "127.0.0.2", "plaintext": None},
    ),
    *spellings(
        "--master-bind-port", "LOCUST_MASTER_BIND_PORT", "7", MASTER, sets={"master_bind_port": 7}
    ),
    *spellings(
        "--expect-workers", "LOCUST_EXPECT_WORKERS", "4", MASTER, sets={"expect_workers": 4}
    ),
    case("", env={"LOCUST_EXPECT_WORKERS": "4"}, note="does not apply"),
    *spellings(
        "--expect-workers-max-wait",
        "LOCUST_EXPECT_WORKERS_MAX_WAIT",
        "9",
        MASTER,
        sets={"expect_workers_max_wait": "9s"},
    ),
    *spellings("--worker", "LOCUST_MODE_WORKER", "", sets={"master_port": 5557, "host": None}),
    case("--users 5", "--worker", note="the master decides"),
    *spellings(
        "--master-host",
        "LOCUST_MASTER_NODE_HOST",
        "boss",
        "--worker",
        sets={"master_host": "boss", "plaintext": True},
    ),
    *spellings(
        "--master-port", "LOCUST_MASTER_NODE_PORT", "7", "--worker", sets={"master_port": 7}
    ),
    case("--master-port 7", note="does not apply"),
]

REFUSED = (
    "--list -l --tags -T --exclude-tags -E --config-users --show-task-ratio --show-task-ratio-json"
    " --headful --class-picker --web-login --web-auth --web-base-path --web-host-display-name"
    " --tls-cert --tls-key --build-path --legacy-ui --json-file --otel --slave --expect-slaves"
    " -V"
)
IDLE = [
    *spellings("--locustfile", "LOCUST_LOCUSTFILE", "load_test.py", note="is built in"),
    case("--user-class LLMUser", note="one user class"),
    case("--equal-weights", note="one user class"),
    case("--enable-rebalancing", note="always divides"),
    *spellings("--print-stats", "LOCUST_PRINT_STATS", "", note="is printed"),
    *spellings("--autostart", "LOCUST_AUTOSTART", "", note="no web interface"),
    *spellings("--autoquit", "LOCUST_AUTOQUIT", "3", note="no web interface"),
    *spellings("--web-host", "LOCUST_WEB_HOST", "here", note="no web interface"),
    *spellings("--web-port", "LOCUST_WEB_PORT", "8089", note="no web interface"),
    *spellings("--loglevel", "LOCUST_LOGLEVEL", "INFO", note="standard error"),
    *spellings("--logfile", "LOCUST_LOGFILE", "log", note="standard error"),
    *spellings("--skip-log-setup", "LOCUST_SKIP_LOG_SETUP", "", note="standard error"),
    *(case(flag, refusal=f"{flag} does not go with .*(--|throng )") for flag in REFUSED.split()),
    case("--chat false", refusal="a switch takes no value"),
    case("--spawn 2", refusal="unknown flag --spawn"),
]
CASES = SCRIPT + LOCUST + IDLE


@pytest.mark.parametrize("case", CASES, ids=str)
def test_flag(lab, case):
    check(lab, BASE, case, vars(test_locust_runs))


def test_every_flag_has_a_case(lab):
    assert_covered(lab, "locust", CASES)


def plan_of(lab, words, **env):
    return native_plan(compat(lab, f"locust --print-native {words}", env=env))


def test_its_defaults_hold(lab):
    assert plan_of(lab, f"{HOST} -f load_test.py -P 1 -L INFO LLMUser") == {
        "host": URL,
        "chat": False,
        "stream": True,
        "dataset": "padded",
        "prompt_tokens": 512,
        "prompt_randomize": False,
        "max_tokens": 64,
        "max_tokens_distribution": "constant",
        "temperature": 1,
        "n": 1,
        "users": 1,
        "spawn_rate": 1,
        "spawn_batch": 1,
        "spawn_jitter": "1s",
        "stop_timeout": "0s",
        "request_timeout": "24h",
        "steady_state": "first-response",
    }


def test_a_flag_beats_its_variable_and_other_keys_are_not_read(lab):
    plan = plan_of(lab, f"{HOST} -u 2", LOCUST_USERS="3", OPENAI_API_KEY="12345678")
    assert plan["users"] == 2 and "api_key" not in plan


@pytest.mark.parametrize(
    ("path", "provider"),
    [
        ("fireworks.ai/openai", "fireworks"),
        ("openai/together", "together-legacy"),
        ("together/v1", "together"),
        ("anyscale/openai", "openai"),
        ("anyscale", "anyscale"),
    ],
)
def test_the_url_names_the_provider(lab, path, provider):
    plan = plan_of(lab, f"{HOST}/{path}")
    assert plan["provider"] == provider
    assert plan.get("prompt_cache_max_len") == (0 if provider == "fireworks" else None)


@pytest.mark.parametrize(
    "secret", ["-k hush-hush", "--header a:hush-hush", "-H http://me:hush-hush@127.0.0.1:9"]
)
def test_no_secret_crosses_a_link_in_plaintext(lab, secret):
    words = f"{HOST} --master {secret}"
    refused = compat(lab, f"locust --print-native {words}").wait(2)
    assert "--secret-file" in refused.stderr and "hush" not in refused.output
    assert "plaintext" not in plan_of(lab, f"{words} --secret-file secret.txt")
    assert "plaintext" not in plan_of(lab, words, THRONG_SECRET="12345678")


@pytest.mark.parametrize("role", ["--master", "--worker --master-host boss -k 12345678"])
def test_a_link_in_plaintext_gets_a_warning(lab, role):
    words = f"locust {HOST} --print-native {role}"
    assert "anyone on the network can read" in compat(lab, words).wait().stderr
    assert "anyone" not in compat(lab, f"{words} --plaintext").wait().stderr
