"""Runs vLLM's own `bench serve`, unchanged, from an install that lacks PyTorch and the engine.

The `vllm` command imports both, which are several GB. The benchmark needs neither for text.
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

UNUSED = [
    "PIL",
    "psutil",
    "pybase64",
    "torch",
    "urllib3.util",
    "zmq",
    "zmq.asyncio",
    "vllm.inputs",
    "vllm.lora.request",
    "vllm.lora.utils",
    "vllm.multimodal.audio",
    "vllm.multimodal.image",
    "vllm.multimodal.utils",
    "vllm.transformers_utils.repo_utils",
]


def main() -> None:
    # First, or it would take the placeholder for PyTorch.
    tokenizers = importlib.import_module("transformers").PreTrainedTokenizerFast

    spec = importlib.util.find_spec("vllm")
    assert spec and spec.origin, "vllm is not installed"
    sys.modules["vllm"] = ModuleType("vllm")
    sys.modules["vllm"].__path__ = [str(Path(spec.origin).parent)]
    sys.modules.update({name: MagicMock() for name in UNUSED})
    sys.modules["vllm.utils.mistral"] = MagicMock(is_mistral_tokenizer=lambda _: False)
    sys.modules["vllm.tokenizers"] = MagicMock(
        get_tokenizer=lambda name, **_: tokenizers.from_pretrained(name)
    )

    serve = importlib.import_module("vllm.benchmarks.serve")
    parser = serve.FlexibleArgumentParser()
    serve.add_cli_args(parser)
    serve.main(parser.parse_args(sys.argv[1:]))


if __name__ == "__main__":
    main()
