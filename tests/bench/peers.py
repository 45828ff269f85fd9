"""Other load generators, from PATH. docs/performance.md gives the reasons for their settings."""

import json
import re
import shutil
from pathlib import Path

from clients import Client, Report, fingerprint, output_of
from loads import PLAIN_BODY, Load, Streams, prompt_tokens
from rig import HERE, Rig, TrialError
from server import Server

DISTINCT_PROMPTS = 100
NO_CAP = 20_000
WORDS = ("time", "year", "people", "way", "day", "thing", "life", "child", "world", "school")


class Peer(Client):
    program: str
    # For those that prepare every request ahead: more than they send in a trial of plain ones.
    most_plain_requests = 20_000

    def path(self) -> Path:
        if not (found := shutil.which(self.program)):
            raise TrialError(f"{self.program} is not on PATH")
        return Path(found).absolute()

    def ask_its_python(self, code: str) -> str:
        """Empty if there is no answer."""
        script = self.path().resolve()
        with script.open("rb") as file:
            shebang = re.match(rb"#!(\S*python\S*)", file.readline(500))
        python = shebang[1].decode() if shebang else script.with_name("python")
        return output_of(python, "-c", code) if Path(python).exists() else ""

    def version(self, rig: Rig) -> str:
        # Its own --version can take ten seconds.
        code = f"from importlib.metadata import version; print(version('{self.program}'))"
        return self.ask_its_python(code) or "unknown"

    def variables(self) -> dict[str, str]:
        switches = ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY")
        return dict.fromkeys((*switches, "DO_NOT_TRACK", "VLLM_NO_USAGE_STATS"), "1")

    def requests(self, load: Load) -> int:
        return load.requests or self.most_plain_requests


class Vllm(Peer):
    key, title, program = "vllm", "`vllm bench serve`", "vllm"
    can_send_unstreamed = False

    def opening(self) -> list[object]:
        return [self.path(), "bench", "serve"]

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        prompts = (
            " ".join(WORDS[(row + i) % len(WORDS)] for i in range(prompt_tokens(load)))
            for row in range(DISTINCT_PROMPTS)
        )
        rows = "".join(json.dumps({"prompt": prompt}) + "\n" for prompt in prompts)
        (server.folder / "prompts.jsonl").write_text(rows)
        if isinstance(load, Streams):
            pace = ["--request-rate", load.requests_per_s, "--burstiness", "inf"]
        else:
            pace = ["--max-concurrency", load.users]
        return [
            *(*self.opening(), "--backend", "openai", "--base-url", server.url),
            *("--model", "sim", "--tokenizer", rig.tokenizer(), "--skip-chat-template"),
            *("--dataset-name", "custom", "--dataset-path", "prompts.jsonl"),
            *("--custom-output-len", load.output_tokens, "--num-prompts", self.requests(load)),
            *("--ready-check-timeout-sec", 0, "--num-warmups", 0, "--disable-tqdm", *pace),
            *("--save-result", "--result-filename", "result.json"),
        ]

    def report(self, folder: Path) -> Report:
        result = json.loads((folder / "result.json").read_text())
        keys = ("completed", "total_output_tokens", "mean_ttft_ms", "mean_itl_ms", "p99_itl_ms")
        return Report(*(result[key] for key in keys))


class VllmBench(Vllm):
    key = title = program = "vllm-bench"
    most_plain_requests = 250_000

    def opening(self) -> list[object]:
        return [self.path()]

    def version(self, rig: Rig) -> str:
        number = output_of(self.path(), "--version").rpartition(" ")[2]
        return ", ".join(filter(None, (number, fingerprint(self.path()))))


class VllmRust(Vllm):
    """vllm-bench has moved into vLLM, and this is the copy that comes with it."""

    key, title = "vllm-rust", "`vllm-rs bench serve`"
    most_plain_requests = VllmBench.most_plain_requests

    def opening(self) -> list[object]:
        """What VLLM_USE_RUST_BENCH=1 runs, without the seconds that Python takes to get there."""
        package = self.ask_its_python(
            "import importlib.util as u; print(u.find_spec('vllm').origin)"
        )
        if not package or not (program := Path(package).with_name("vllm-rs")).exists():
            raise TrialError("this vLLM comes without vllm-rs")
        return [program, "bench", "serve"]


class Aiperf(Peer):
    key, title, program = "aiperf", "AIPerf", "aiperf"
    most_plain_requests = 1_000_000

    def variables(self) -> dict[str, str]:
        return super().variables() | {
            "AIPERF_HTTP_CONNECTION_LIMIT": str(NO_CAP),
            "AIPERF_DATASET_PREFORMAT_PAYLOADS": "true",
        }

    def cache_tokenizer(self, rig: Rig, home: Path) -> str:
        """Offline, it takes a tokenizer only from the hub's cache. Returns the name there."""
        model, revision = home / ".cache/huggingface/hub/models--bench--tokenizer", "0" * 40
        for part in ("refs", "snapshots"):
            (model / part).mkdir(parents=True)
        (model / "refs/main").write_text(revision)
        (model / "snapshots" / revision).symlink_to(rig.tokenizer())
        return "bench/tokenizer"

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        if isinstance(load, Streams):
            pace = ["--request-rate", load.requests_per_s, "--arrival-pattern", "constant"]
        else:
            pace = ["--concurrency", load.users]
        return [
            *(self.path(), "profile", "--url", server.url, "--endpoint-type", "completions"),
            *("--model", "sim", "--tokenizer", self.cache_tokenizer(rig, server.folder)),
            *("--isl", prompt_tokens(load), "--osl", load.output_tokens),
            *("--num-dataset-entries", DISTINCT_PROMPTS, "--request-count", self.requests(load)),
            *(["--streaming"] if load.output_tokens > 1 else []),
            *("--use-server-token-count", "--workers-max", 1, "--record-processors", 1),
            *("--no-gpu-telemetry", "--no-server-metrics", "--ui-type", "none", *pace),
            *("--export-level", "summary", "--artifact-dir", "out"),
        ]

    def report(self, folder: Path) -> Report:
        result = json.loads((folder / "out/profile_export_aiperf.json").read_text())
        return Report(
            ok=round(result["request_count"]["avg"]),
            output_tokens=round(result["total_osl"]["avg"]),
            ttft_mean_ms=result["time_to_first_token"]["avg"],
            itl_mean_ms=result["inter_token_latency"]["avg"],
            itl_p99_ms=result["inter_chunk_latency"]["p99"],
        )


class Guidellm(Peer):
    key, title, program = "guidellm", "GuideLLM", "guidellm"
    most_plain_requests = 10_000

    def variables(self) -> dict[str, str]:
        return super().variables() | {
            "GUIDELLM__MAX_WORKER_PROCESSES": "1",
            "GUIDELLM__MAX_CONCURRENCY": str(NO_CAP),
        }

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        if isinstance(load, Streams):
            profile = f"kind=constant,rate={load.requests_per_s}"
        else:
            profile = f"kind=concurrent,streams={load.users}"
        backend = f"kind=openai_http,target={server.url},model=sim,request_format=/v1/completions"
        backend += f",http2=false,stream={str(load.output_tokens > 1).lower()}"
        lengths = f"prompt_tokens={prompt_tokens(load)},output_tokens={load.output_tokens}"
        return [
            *(self.path(), "run", "--backend", backend, "--profile", profile),
            *("--constraint", f"kind=max_requests,count={self.requests(load)}"),
            *("--tokenizer", f"kind=huggingface_auto,model={rig.tokenizer()}"),
            *("--data", f"kind=synthetic_text,{lengths}"),
            *("--data-loader", f"kind=pytorch,samples={self.requests(load)}"),
            *("--metrics", "kind=generative,sample_size=0", "--disable-console-interactive"),
            *("--output", "kind=json,path=result.json"),
        ]

    def report(self, folder: Path) -> Report:
        metrics = json.loads((folder / "result.json").read_text())["benchmarks"][0]["metrics"]
        return Report(
            ok=metrics["request_totals"]["successful"],
            output_tokens=round(metrics["output_token_count"]["successful"]["total_sum"]),
            ttft_mean_ms=metrics["time_to_first_token_ms"]["successful"]["mean"],
            itl_mean_ms=metrics["inter_token_latency_ms"]["successful"]["mean"],
            itl_p99_ms=None,  # It keeps only each request's mean.
        )


class InferencePerf(Peer):
    key = title = program = "inference-perf"
    has_even_gaps = False

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        if isinstance(load, Streams):
            kind, stage = "constant", {"rate": load.requests_per_s, "duration": load.sending_s}
        else:
            kind = "concurrent"
            stage = {"concurrency_level": load.users, "num_requests": self.requests(load)}
        caps = dict.fromkeys(("worker_max_concurrency", "worker_max_tcp_connections"), NO_CAP)
        config = {
            "api": {"type": "completion", "streaming": load.output_tokens > 1},
            "server": {"type": "vllm", "model_name": "sim", "base_url": server.url},
            "tokenizer": {"pretrained_model_name_or_path": str(rig.tokenizer())},
            "data": {
                "type": "shared_prefix",
                "shared_prefix": {
                    "num_groups": DISTINCT_PROMPTS,
                    "num_prompts_per_group": 1,
                    "system_prompt_len": prompt_tokens(load) // 2,
                    "question_len": (prompt_tokens(load) + 1) // 2,
                    "output_len": load.output_tokens,
                },
            },
            "load": {"type": kind, "stages": [stage], "interval": 0, "num_workers": 1, **caps},
            "report": {
                "request_lifecycle": {
                    "use_server_output_tokens": True,
                    "per_stage": False,
                    "per_adapter": False,
                }
            },
            "storage": {"local_storage": {"path": "out"}},
        }
        (server.folder / "config.yaml").write_text(json.dumps(config))
        return [self.path(), "--config_file", "config.yaml", "--log-level", "WARNING"]

    def report(self, folder: Path) -> Report:
        ok = json.loads((folder / "out/summary_lifecycle_metrics.json").read_text())["successes"]
        ttft, itl = (ok["latency"][key] for key in ("time_to_first_token", "inter_token_latency"))
        return Report(
            ok=ok["count"],
            output_tokens=round(ok["output_tokens"]["total"]),
            ttft_mean_ms=1000 * ttft["mean"],
            itl_mean_ms=1000 * itl["mean"],
            itl_p99_ms=1000 * itl["p99"],
        )


class Locust(Peer):
    key, title, program = "locust", "Locust", "locust"

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        start: list[object] = [self.path(), "-H", server.url, "--headless", "--only-summary"]
        start += ["--loglevel", "ERROR"]
        if not isinstance(load, Streams) and load.is_plain:
            return [*start, "-f", HERE / "plain_locustfile.py", "-u", load.users, "-r", load.users]
        rate = load.requests_per_s if isinstance(load, Streams) else 0.1
        return [
            *(*start, "-f", HERE / "streaming_locustfile.py", "-u", 1),
            *("--requests", load.requests, "--requests-per-s", rate),
            *("--prompt-tokens", prompt_tokens(load), "--output-tokens", load.output_tokens),
        ]

    def report(self, folder: Path) -> Report:
        return Report(**json.loads((folder / "result.json").read_text()))


class Wrk(Peer):
    key = title = program = "wrk"
    reports = sends_streams = False

    def version(self, rig: Rig) -> str:
        return output_of(self.path(), "--version").split()[1]

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        assert not isinstance(load, Streams)
        (server.folder / "post.lua").write_text(
            f"wrk.method, wrk.body = 'POST', '{PLAIN_BODY}'\n"
            "wrk.headers['Content-Type'] = 'application/json'\n"
        )
        url = f"{server.url}/v1/completions"
        return [self.path(), "-t", 1, "-c", load.users, "-d", "60s", "-s", "post.lua", url]


PEERS = [VllmBench(), VllmRust(), Vllm(), Aiperf(), Guidellm(), InferencePerf(), Locust(), Wrk()]
