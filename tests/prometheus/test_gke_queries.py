"""A real Prometheus, under Google's path, answers the queries of `throng compat gke`."""

import json
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from harness import get, strict_json, wait_until
from tokenizers import Tokenizer, models, pre_tokenizers

PREFIX = "/v1/projects/p-1/location/global/prometheus"


def test_figures_equal_the_known_load(lab):
    sim = lab.sim("--slots 2 --step-time 50ms --old-metric-names")
    targets = [{"targets": [urlsplit(sim.url).netloc]}]
    job = {"job_name": "vllm-podmonitoring", "scrape_interval": "1s", "static_configs": targets}
    (lab.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{lab.closed_port()}"
    flags = f"--web.listen-address={address} --web.route-prefix={PREFIX} --storage.tsdb.path=data"
    lab.start("prometheus", "--config.file=prometheus.yml", *flags.split())

    def has_scraped():
        with suppress(OSError):
            reply = get(f"http://{address}{PREFIX}/api/v1/query?query=up")
            return json.loads(reply)["data"]["result"]

    wait_until(has_scraped, "a scrape", patience_s=120)
    tokenizer = Tokenizer(models.WordPiece({"word": 0}, unk_token="word"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(lab.folder / "tokenizer.json"))
    words = (
        f"compat gke --host {sim.url} --models sim --tokenizer tokenizer.json --use-dummy-text "
        "--max-input-length 8 --max-output-length 20 --num-prompts 12 --stream-request "
        "--save-json-results --prometheus-host 127.0.0.1 --prometheus-port 0 "
        f"--scrape-server-metrics --monitoring-endpoint http://{address}"
    )
    env = {"CLOUDSDK_AUTH_ACCESS_TOKEN": "any", "GOOGLE_CLOUD_PROJECT": "p-1"}
    assert "a query failed" not in lab.throng(*words.split(), env=env).wait().stderr
    [path] = lab.folder.glob("benchmark-*.json")
    metrics = strict_json(path.read_text())["metrics"]
    server = metrics["server_metrics"]
    assert server["vllm:num_requests_running"]["Median"] == 2
    assert server["vllm:gpu_cache_usage_perc"]["Max"] == 1
    assert 6 <= server["vllm:num_requests_waiting"]["Max"] <= 10
    ttft_s = server["vllm:time_to_first_token_seconds"]["Mean"]
    assert ttft_s == pytest.approx(metrics["avg_TTFT"], rel=0.5)
