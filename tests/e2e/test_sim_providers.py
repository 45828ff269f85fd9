"""Each protocol of `throng sim --provider`, spoken to with the standard library alone."""

import base64
import io
import json
import struct
import time
import wave

import pytest
from test_sim import (
    CHAT,
    COMPLETIONS,
    INSTANT,
    MESSAGES,
    WITH_USAGE,
    parse_events,
    run_to_exit,
    start,
    usage,
)

__all__ = ["start"]

PROMPT = 'one "two" three'
TEXT = " the crowd moves along"
TRITON = "/v2/models/ensemble"
AUDIO = "/v1/audio/transcriptions"
OPENAI_LIKE = "openai vllm sglang llamacpp ollama ovms fireworks together anyscale tgi"


def call(sim, path, body, headers=None):
    connection = sim.connect()
    data = body if isinstance(body, bytes) else json.dumps(body)
    connection.request("POST", path, data, headers or {})
    return connection.getresponse()


class Server:
    def __init__(self, sim, provider):
        self.sim = sim
        self.version = "/v3" if provider == "ovms" else "/v1"

    def call(self, path, **fields):
        return call(self.sim, path.replace("/v1", self.version), fields)

    def json(self, path, **fields):
        response = self.call(path, **fields)
        body = json.load(response)
        assert response.status == 200, body
        return body

    def complete(self, **fields):
        return self.call(COMPLETIONS, **{"model": "sim", "prompt": PROMPT} | fields)

    def chat(self, **fields):
        return self.call(CHAT, **{"model": "sim", "messages": MESSAGES} | fields)


@pytest.fixture
def serve(start):
    return lambda provider, *flags: Server(
        start(*INSTANT, "--provider", provider, *flags), provider
    )


def events_of(response):
    assert response.status == 200
    return parse_events(response.read())


def choices_of(events):
    return [choice for e in events if e != "[DONE]" for choice in e.get("choices", [])]


def deltas_of(events, field):
    return "".join(choice["delta"].get(field) or "" for choice in choices_of(events))


def counts_of(events):
    return [e["usage"]["completion_tokens"] for e in events if e != "[DONE]" and e.get("usage")]


def concatenated(response):
    text, objects = response.read().decode(), []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        objects.append(value)
        text = text[end:]
    return objects


def tensor(name, datatype, value):
    return {"data": [[value]], "name": name, "datatype": datatype, "shape": [1, 1]}


@pytest.mark.parametrize("provider", OPENAI_LIKE.split())
def test_speaks_both_openai_paths(serve, provider):
    server = serve(provider)
    chat = events_of(server.chat(max_tokens=4, **WITH_USAGE))
    text = events_of(server.complete(max_tokens=4, **WITH_USAGE))
    assert deltas_of(chat, "content") == "".join(c["text"] for c in choices_of(text)) == TEXT
    assert choices_of(chat)[0]["delta"]["role"] == "assistant"
    for events, prompt_tokens in ((chat, 5), (text, 3)):
        assert [c["finish_reason"] for c in choices_of(events) if c["finish_reason"]] == ["length"]
        assert usage(prompt_tokens, 4).items() <= events[-2]["usage"].items()
        assert events[-1] == "[DONE]"
    assert json.load(server.chat(max_tokens=4))["choices"][0]["message"]["content"] == TEXT
    assert json.load(server.complete(max_tokens=4))["choices"][0]["text"] == TEXT
    server.sim.stats(completed=4, output_tokens=16, token_events=8)


@pytest.mark.parametrize(
    ("provider", "path", "owner"),
    [
        ("openai", "/v1/models", "system"),
        ("vllm", "/v1/models", "vllm"),
        ("sglang", "/v1/models", "sglang"),
        ("llamacpp", "/v1/models", "llamacpp"),
        ("ollama", "/v1/models", "library"),
        ("ovms", "/v3/models", "OVMS"),
        ("fireworks", "/inference/v1/models", "fireworks"),
        ("infinity", "/models", "infinity"),
        ("tgi", "/v1/models", "sim"),
    ],
)
def test_names_its_owner(serve, provider, path, owner):
    assert serve(provider).sim.get(path)[1]["data"][0]["owned_by"] == owner


def test_lacks_the_paths_that_the_real_server_lacks(serve):
    others = "ovms infinity together-legacy triton-generate triton-infer jetstream jetstream-native"
    for provider in (*others.split(), "sax", "naive-transformers"):
        sim = serve(provider).sim
        assert (sim.get("/v1/models")[0], sim.post(CHAT).status) == (404, 404), provider
    assert serve("together").sim.get("/v1/models")[1][0]["id"] == "sim"
    assert serve("ollama").call("/pooling", input="a").status == 404


@pytest.mark.parametrize(
    ("provider", "newer_cap", "ignore_eos", "min_tokens"),
    [
        ("openai", 2, 400, 400),
        ("vllm", 2, 9, 7),
        ("sglang", 2, 9, 7),
        ("llamacpp", 2, 9, 5),
        ("ollama", 5, 5, 5),
        ("ovms", 2, 9, 5),
        ("fireworks", 2, 9, 5),
        ("together", 5, 5, 5),
    ],
)
def test_honours_its_own_caps_and_forcing_fields(
    serve, provider, newer_cap, ignore_eos, min_tokens
):
    server = serve(provider, "--eos-after", 5)

    def length_or_status(**fields):
        response = server.chat(**fields)
        if response.status != 200:
            return response.status
        body = json.load(response)
        length = body["usage"]["completion_tokens"]
        assert (body["choices"][0]["finish_reason"] == "length") == (length in (2, 9))
        return length

    assert length_or_status(max_completion_tokens=2) == newer_cap
    assert length_or_status(max_tokens=9, ignore_eos=True) == ignore_eos
    assert length_or_status(max_tokens=9, min_tokens=7) == min_tokens


RUNNING = {
    "stream": True,
    "stream_options": {"include_usage": True, "continuous_usage_stats": True},
}
LINKED_IMAGE = [{"content": [{"type": "image_url", "image_url": {"url": "http://a.test/b.png"}}]}]


@pytest.mark.parametrize(
    ("provider", "fields", "named"),
    [
        ("openai", {"top_k": 1}, "top_k"),
        ("openai", {'a"\n': 1}, "is not a field"),
        ("openai", {"model": None}, "model"),
        ("openai", RUNNING, "continuous_usage_stats"),
        ("ovms", RUNNING, "continuous_usage_stats"),
        ("ovms", {"stream": True, "logprobs": True}, "logprobs"),
        ("ovms", {"n": 2}, "best_of"),
        ("ovms", {"best_of": 2, "stream": True}, "best_of"),
        ("ollama", {"messages": LINKED_IMAGE}, "data URL"),
        ("fireworks", {"max_tokens": 1, "max_completion_tokens": 1}, "max_completion_tokens"),
        ("fireworks", {"best_of": 2}, "best_of"),
        ("together", {"logprobs": True}, "logprobs"),
    ],
)
def test_refuses_fields(serve, provider, fields, named):
    response = serve(provider).chat(**fields)
    assert response.status == 400 and named in str(json.load(response)["error"])


def test_echoes_the_prompt_within_a_limit(serve):
    server = serve("vllm")
    events = events_of(server.complete(max_tokens=4, echo=True, stream=True))
    assert "".join(choice["text"] for choice in choices_of(events)) == PROMPT + TEXT
    assert server.complete(prompt="x" * 140_000, echo=True, n=128).status == 400


def test_sends_stream_usage_in_its_own_way(serve):
    def counts(provider, speak=Server.complete, **fields):
        return counts_of(
            events_of(speak(serve(provider), max_tokens=2, **{"stream": True} | fields))
        )

    assert counts("vllm") == counts("llamacpp", Server.chat) == counts("openai") == []
    assert counts("llamacpp") == counts("fireworks") == counts("together") == [2]
    assert counts("vllm", **RUNNING) == [1, 2, 2]
    assert counts("ollama", **RUNNING) == [0, 0, 0, 2]
    assert counts("vllm", n=3, **WITH_USAGE) == [6]
    assert counts("llamacpp", Server.chat, n=3, **WITH_USAGE) == [2, 2, 2]


def test_interleaves_choices_with_logprobs_in_both_shapes(serve):
    server = serve("vllm", "--tokens-per-event", 2)
    text = choices_of(events_of(server.complete(max_tokens=3, n=2, logprobs=2, stream=True)))
    assert [(c["index"], c["logprobs"]["tokens"], c["logprobs"]["text_offset"]) for c in text] == [
        (0, [" the", " crowd"], [0, 4]),
        (1, [" the", " crowd"], [0, 4]),
        (0, [" moves"], [10]),
        (1, [" moves"], [10]),
    ]
    assert len(text[0]["logprobs"]["top_logprobs"][1]) == 2
    chat = json.load(server.chat(max_tokens=3, n=2, logprobs=True, top_logprobs=4))
    first = chat["choices"][1]["logprobs"]["content"][0]
    assert (bytes(first["bytes"]), len(first["top_logprobs"])) == (b" the", 4)
    assert chat["usage"] == usage(5, 6)
    server.sim.stats(output_tokens=12, token_events=4)

    def first_logprobs(provider, speak):
        events = events_of(speak(serve(provider), max_tokens=1, logprobs=1, stream=True))
        return next(c["logprobs"] for c in choices_of(events) if c["logprobs"])

    assert "content" in first_logprobs("llamacpp", Server.complete)
    assert "tokens" in first_logprobs("fireworks", Server.chat)
    assert first_logprobs("together", Server.chat) == -0.125


@pytest.mark.parametrize(
    ("provider", "field", "counted"),
    [("vllm", "reasoning", True), ("sglang", "reasoning_content", True)]
    + [("llamacpp", "reasoning_content", False), ("openai", None, True)],
)
def test_reasons_first_and_reports_the_cache(serve, provider, field, counted):
    flags = "--reasoning-tokens", 3, "--cached-tokens", 4, "--tokens-per-event", 2
    server = serve(provider, *flags)
    events = events_of(server.chat(max_tokens=4, **WITH_USAGE))
    assert deltas_of(events, "content") == " along"
    assert deltas_of(events, field or "reasoning") == (" the crowd moves" if field else "")
    last = events[-2]["usage"]
    assert (last["completion_tokens"], last["prompt_tokens_details"]) == (4, {"cached_tokens": 4})
    assert last.get("completion_tokens_details") == ({"reasoning_tokens": 3} if counted else None)
    assert json.load(server.chat(max_tokens=4))["choices"][0]["message"]["content"] == " along"
    text = json.load(server.complete(max_tokens=4))
    assert text["choices"][0]["text"] == TEXT
    assert text["usage"]["prompt_tokens_details"] == {"cached_tokens": 3}


@pytest.mark.parametrize("flag", ["--reasoning-tokens", "--cached-tokens"])
def test_refuses_an_option_that_the_provider_cannot_show(flag):
    result = run_to_exit("--port", "0", "--provider", "sax", flag, "1")
    assert result.returncode == 2 and f"so {flag} would do nothing" in result.stderr


def test_fails_a_stream_in_its_own_way(serve):
    def tail(provider):
        server = serve(provider, "--fault", "error-event", "--fault-after", 1)
        return server.complete(stream=True).read().split(b"\n\n", 1)[1]

    error, done = parse_events(tail("sglang"))
    assert (error["error"]["object"], done) == ("error", "[DONE]")
    assert [e["error"]["code"] for e in parse_events(tail("llamacpp"))] == [500]
    assert tail("ovms") == b'{"error":"Simulated fault."}'
    (empty,) = parse_events(tail("ollama"))
    assert (empty["choices"][0]["text"], empty["choices"][0]["finish_reason"]) == ("", None)
    silent = serve("jetstream", "--fault", "error-event").call("/generate", prompt="a", stream=True)
    assert [o["text"] for o in concatenated(silent)] == [" the", " crowd", " moves"]


def test_shapes_an_error_in_its_own_way(serve):
    def error(provider, path, **fields):
        response = serve(provider, "--fault", "status").call(path, model="sim", **fields)
        assert response.status == 500
        return response.read()

    message = "Simulated fault."
    assert json.loads(error("openai", COMPLETIONS, prompt="a"))["error"]["code"] is None
    assert json.loads(error("sglang", COMPLETIONS, prompt="a"))["message"] == message
    assert json.loads(error("ovms", COMPLETIONS, prompt="a")) == {"error": message}
    assert json.loads(error("jetstream", "/generate", prompt="a")) == {"detail": message}
    assert json.loads(error("tgi", "/generate", inputs="a"))["error_type"] == "generation"
    framed = error("triton-generate", f"{TRITON}/generate_stream", text_input="a", max_tokens=1)
    assert parse_events(framed) == [{"error": message}]


def test_holds_back_what_the_real_server_holds_back(start):
    for provider, head_waits in (("sglang", True), ("vllm", False)):
        sim = start("--provider", provider, "--ttft", "1h")
        connection = sim.send(CHAT, stream=True)
        sim.stats(in_flight=1)
        if head_waits:
            connection.sock.setblocking(False)
            with pytest.raises(BlockingIOError):
                connection.sock.recv(1)
        else:
            assert connection.sock.recv(4096).endswith(b"chunked\r\n\r\n")


def test_speaks_tgi(serve):
    server = serve("tgi", "--eos-after", 5, "--tokens-per-event", 2)
    parameters = {"max_new_tokens": 9, "details": True}
    events = events_of(server.call("/generate_stream", inputs=PROMPT, parameters=parameters))
    assert [e["token"]["special"] for e in events] == [False] * 4 + [True]
    assert [e["generated_text"] for e in events] == [None] * 4 + [TEXT]
    details = {"finish_reason": "eos_token", "generated_tokens": 5, "input_length": 3}
    assert details.items() <= events[-1]["details"].items()
    parameters = {"max_new_tokens": 4, "return_full_text": True}
    whole = server.call("/generate", inputs=PROMPT, parameters=parameters)
    assert (whole.getheader("x-prompt-tokens"), whole.getheader("x-generated-tokens")) == ("3", "4")
    assert json.load(whole) == {"generated_text": PROMPT + TEXT}
    for bad in ({"temperature": 0}, {"top_p": 1.0}, {"top_k": -1}):
        assert server.call("/generate", inputs="a", parameters=bad).status == 422
        (event,) = events_of(server.call("/generate_stream", inputs="a", parameters=bad))
        assert event["error_type"] == "validation"
    assert server.call("/generate_stream", prompt="a").status == 422


def test_speaks_triton_generate(serve):
    server = serve("triton-generate", "--eos-after", 2)
    fields = {"text_input": PROMPT, "max_tokens": 4, "min_tokens": 4, "min_length": 1}
    assert server.json(f"{TRITON}/versions/1/generate", **fields)["text_output"] == PROMPT + TEXT
    bare = server.json(f"{TRITON}/generate", **fields, parameters={"exclude_input_in_output": True})
    assert bare["text_output"] == TEXT
    events = events_of(server.call(f"{TRITON}/generate_stream", **fields, stream=True))
    assert [e["text_output"] for e in events] == [" the", " crowd", " moves", " along"]
    (only,) = events_of(server.call(f"{TRITON}/generate_stream", **fields))
    assert (only["text_output"], only["output_log_probs"]) == (PROMPT + TEXT, 0)
    assert server.call(f"{TRITON}/generate", text_input="a").status == 400
    assert server.call("/v2/models/other/generate", **fields).status == 404
    for inputs in ([], [tensor("text_input", "BYTES", "a"), tensor("max_tokens", "INT32", 4)]):
        assert server.call(f"{TRITON}/infer", inputs=inputs).status == (501 if inputs else 400)


def test_speaks_triton_infer_and_describes_its_inputs(serve):
    server = serve("triton-infer")
    types = {i["name"]: i["datatype"] for i in server.sim.get(TRITON)[1]["inputs"]}
    given = {"text_input": PROMPT, "max_tokens": 4, "return_num_output_tokens": True}
    inputs = [tensor(name, types[name], value) for name, value in given.items()]
    outputs = {
        o["name"]: o["data"] for o in server.json(f"{TRITON}/infer", inputs=inputs)["outputs"]
    }
    assert (outputs["text_output"], outputs["num_output_tokens"]) == ([PROMPT + TEXT], [4])
    for bad in (tensor("top_k", "UINT32", 1), tensor("min_length", "INT32", 1)):
        response = server.call(f"{TRITON}/infer", inputs=[*inputs, bad])
        assert response.status == 400 and bad["name"] in json.load(response)["error"]
    assert server.sim.get("/v2/models/other")[0] == 404


def test_speaks_both_jetstreams(serve):
    wrapper = serve("jetstream")
    assert wrapper.json("/generate", prompt=PROMPT, max_tokens=4) == {"response": TEXT}
    response = wrapper.call("/generate", prompt=PROMPT, max_tokens=4, stream=True)
    assert response.getheader("Content-Type") == "application/json"
    assert "".join(o["text"] for o in concatenated(response)) == TEXT
    native = serve("jetstream-native", "--tokens-per-event", 3)
    fields = {"text_content": {"text": PROMPT}, "max_tokens": 4}
    response = native.call("/v1/generate", **fields)
    assert response.getheader("Content-Type").startswith("text/event-stream")
    samples = [o["streamContent"]["samples"][0] for o in concatenated(response)]
    assert [(s["text"], len(s["tokenIds"])) for s in samples] == [(TEXT[:-6], 3), (" along", 1)]
    refused = native.call("/v1/generate", **fields, stream=True)
    assert refused.status == 422 and "stream" in json.load(refused)["detail"][0]["msg"]


def test_speaks_together_legacy_sax_and_naive_transformers(serve):
    legacy = serve("together-legacy")
    fields = {"model": "sim", "prompt": PROMPT, "max_tokens": 4}
    output = legacy.json("/api/inference", **fields, stream=True)["output"]
    assert (output["choices"], output["usage"]) == ([{"text": TEXT}], usage(3, 4))
    events = events_of(legacy.call("/api/inference", **fields, stream_tokens=True))
    assert ("".join(c["text"] for c in choices_of(events)), events[-1]) == (TEXT, "[DONE]")
    sax = serve("sax")
    assert sax.json("/generate", **fields) == {"choices": [{"text": TEXT}]}
    steps = {"per_example_max_decode_steps": 4}
    assert sax.json("/generate", model="sim", query="a", extra_inputs=steps) == [[TEXT, -1.5]]
    naive = serve("naive-transformers")
    for cap in ({"max_length": 7}, {"max_length": 99, "max_tokens": 4}):
        reply = naive.json("/generate", instances=[{"prompt": PROMPT} | cap])
        assert reply == {"predictions": [f"Prompt:\n{PROMPT}\nOutput:\n{TEXT}"]}


def test_embeds_pools_and_ranks_at_the_time_of_the_first_token(start):
    server = Server(start("--provider", "vllm", "--ttft", "100ms", "--itl", "1h"), "vllm")
    sent = time.monotonic()
    floats = server.json("/v1/embeddings", input=["a b", "c"], dimensions=3)
    assert time.monotonic() - sent > 0.099
    assert [len(item["embedding"]) for item in floats["data"]] == [3, 3]
    assert floats["usage"] == {"prompt_tokens": 3, "total_tokens": 3}
    packed = server.json("/v1/embeddings", input=[7, 8], dimensions=3, encoding_format="base64")
    (item,) = packed["data"]
    unpacked = struct.unpack("3f", base64.b64decode(item["embedding"]))
    assert list(unpacked) == floats["data"][0]["embedding"]
    assert len(server.json("/pooling", messages=MESSAGES)["data"][0]["data"]) == 16
    ranked = server.json("/v1/rerank", documents=["a", "b c", "d"], query="e f", top_n=2)
    assert ([r["index"] for r in ranked["results"]], ranked["usage"]["total_tokens"]) == (
        [2, 1],
        10,
    )
    for bad in ([], ["a", 1], [[]], ["a"] * 2049):
        assert server.call("/v1/embeddings", input=bad).status == 400
    server.sim.stats(completed=4, prompt_tokens=20, output_tokens=0)


def test_embeds_and_ranks_in_its_own_way(serve):
    infinity = serve("infinity")
    assert infinity.json("/embeddings", input=["café x", "ab"])["usage"]["prompt_tokens"] == 8
    assert len(infinity.json("/embeddings", input=["data:,a"] * 2, modality="image")["data"]) == 2
    for bad in ({"input": "a", "modality": "image"}, {"input": [1]}, {"messages": MESSAGES}):
        assert infinity.call("/embeddings", **bad).status == 422
    sglang = serve("sglang")
    assert len(sglang.json("/v1/embeddings", input=[{"text": "a", "image": "b"}])["data"]) == 1
    ranking = {"model": "sim", "query": "a", "documents": ["b", "c d"]}
    assert sum(r["meta_info"]["prompt_tokens"] for r in sglang.json("/v1/rerank", **ranking)) == 5
    assert "usage" not in serve("ovms").json("/v1/rerank", **ranking)


def wav_of(seconds):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((2, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"\r\n--" * int(8000 * seconds))
    return file.getvalue()


def transcribe(server, file, **fields):
    parts = {"file": file, "model": b"sim"} | fields
    head = b'--cut\r\nContent-Disposition: form-data; filename="a"; name="%s"\r\n\r\n'
    body = b"".join(head % name.encode() + value + b"\r\n" for name, value in parts.items())
    headers = {"Content-Type": "multipart/form-data; boundary=cut"}
    return call(server.sim, AUDIO, body + b"--cut--\r\n", headers)


def test_transcribes(serve):
    vllm = serve("vllm")
    whole = json.load(transcribe(vllm, wav_of(2.25)))
    assert whole["usage"] == {"type": "duration", "seconds": 3}
    assert json.load(transcribe(vllm, wav_of(2)))["usage"]["seconds"] == 2
    events = events_of(transcribe(vllm, wav_of(2), stream=b"True", stream_include_usage=b"true"))
    assert (deltas_of(events, "content"), events[-2]["usage"]) == (whole["text"], usage(20, 16))
    *deltas, done = events_of(transcribe(serve("openai"), wav_of(1), stream=b"true"))
    assert "".join(e["delta"] for e in deltas) == done["text"] == whole["text"]
    assert json.load(transcribe(serve("llamacpp"), wav_of(1)))["usage"]["input_tokens"] == 10
    assert json.load(transcribe(serve("ollama"), wav_of(1), stream=b"1")) == {"text": done["text"]}
    for bad in (b"ID3", wav_of(1)[:30]):
        assert "WAV" in json.load(transcribe(vllm, bad))["error"]["message"]
    assert "multipart" in json.load(vllm.call(AUDIO, file="a"))["error"]["message"]


def test_serves_several_models_and_logs_which_was_asked(serve, start, tmp_path):
    log = tmp_path / "requests.jsonl"
    sim = serve("vllm", "--model", "org/base", "--model", "é", "--request-log", log).sim
    assert [model["id"] for model in sim.get("/v1/models")[1]["data"]] == ["org/base", "é"]
    reply = json.load(sim.post(CHAT, {"X-Request-Id": 'a"1'}, model="é", messages=LINKED_IMAGE))
    assert (reply["model"], reply["id"]) == ("é", 'chatcmpl-a"1')
    assert json.load(sim.post())["model"] == "org/base"
    assert sim.post(model="sim").status == 404
    sim.stats(refused=1)
    lines = map(json.loads, log.read_text().splitlines())
    assert [(e["path"], e["model"], e["request_id"], e["images"]) for e in lines] == [
        (CHAT, "é", 'a"1', 1),
        (COMPLETIONS, None, None, 0),
    ]
    assert start(*INSTANT).post(model="any").status == 200
    assert start(*INSTANT, "--model", "a", "--model", "b").post(model="any").status == 404


def test_answers_503_until_it_has_loaded(serve):
    loading = serve("llamacpp", "--load-time", "1h")
    status, body = loading.sim.get("/health")
    assert (status, body["error"]["message"]) == (503, "Loading model")
    assert loading.sim.get("/v1/models")[0] == loading.complete().status == 503
    loading.sim.stats(refused=1)
    loaded = serve("llamacpp", "--load-time", "50ms")
    time.sleep(0.1)
    assert loaded.sim.get("/health")[0] == 200


@pytest.mark.parametrize("stream", [True, False])
def test_never_ends_a_reply(serve, stream):
    server = serve("vllm", "--fault", "endless")
    response = server.complete(max_tokens=2, stream=stream)
    first = response.read(1_000_000)
    assert len(first) == 1_000_000 and b'"length"' not in first
    assert (first.count(b'"text":" ') > 1000) == stream
    server.sim.opened[-1].close()
    response.close()
    server.sim.stats(in_flight=0, faulted=1)


def test_sends_an_oversized_event_in_a_reply_that_is_otherwise_sound(serve):
    server = serve("vllm", "--fault", "oversized", "--fault-after", 1)
    events = events_of(server.complete(max_tokens=4, **WITH_USAGE))
    assert [len(e.get("padding", "")) > 16 << 20 for e in events[:4]] == [False, True, False, False]
    assert ("".join(c["text"] for c in choices_of(events)), counts_of(events)) == (TEXT, [4])
    whole = json.load(server.complete(max_tokens=4))
    assert len(whole["padding"]) > 16 << 20 and whole["usage"] == usage(3, 4)
    server.sim.stats(faulted=2, in_flight=0)


def test_nests_deeply(serve):
    nest = b"[" * 100_000 + b"]" * 100_000
    body = serve("openai", "--fault", "deep-nesting").complete(max_tokens=1, stream=True).read()
    token, _, done = parse_events(body.replace(nest, b"7"))
    assert (token["padding"], token["choices"][0]["text"], done) == (7, " the", "[DONE]")
    body = serve("sax", "--fault", "deep-nesting").call("/generate", model="m", query="a").read()
    assert json.loads(body.replace(nest, b"7"))[0] == 7


def test_words_each_error_anew(serve):
    server = serve("vllm", "--fault", "unique-error", "--fault-status", 503)
    responses = [server.complete() for _ in range(20)]
    messages = [json.load(response)["error"]["message"] for response in responses]
    assert {response.status for response in responses} == {503}
    assert len({"".join(filter(str.isalpha, message)) for message in messages}) == 20
