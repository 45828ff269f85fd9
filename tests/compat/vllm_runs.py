"""Runs of `vllm bench serve`, and the layout of what they print and save."""

import itertools
import re
from pathlib import Path

from harness import Json, Lab, strict_json
from sharegpt import save_sharegpt
from tokenizers import Tokenizer, models, pre_tokenizers

# Each has its `words`, and the `layout` that the real program gave them.
FIXTURE = Path(__file__).parents[1] / "fixtures/compat/vllm.json"
RUNS: Json = strict_json(FIXTURE.read_text())
PYTORCH = {"SAVE_TO_PYTORCH_BENCHMARK_FORMAT": "1"}

# The real program's own objects, and the flags of a dataset that only its earlier releases have.
UNSHARED_ARGUMENTS = "subparser|bench_type|dispatch_function|logging_config|sonnet_.*"


def save_inputs(lab: Lab) -> None:
    """A tokenizer that counts words as the simulator does, and a ShareGPT file."""
    words = ["[UNK]", "word", *map("".join, itertools.product("bdkmt", "aeiou", "lnrs", "aeiou"))]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    (lab.folder / "words").mkdir(exist_ok=True)
    tokenizer.save(str(lab.folder / "words/tokenizer.json"))
    (lab.folder / "words/tokenizer_config.json").write_text(
        '{"tokenizer_class": "PreTrainedTokenizerFast", "unk_token": "[UNK]"}'
    )
    lengths = [(3, 9), (9, 3), (1025, 9), (40, 2009), *((10 + i, 4 + i % 3) for i in range(12))]
    save_sharegpt(lab.folder / "talk.json", lengths)


def block_of(stdout: str) -> list[str]:
    match = re.search(r"^=+ Serving Benchmark Result .*^={50}$", stdout, re.MULTILINE | re.DOTALL)
    assert match, stdout
    return match[0].splitlines()


def mask(line: str) -> str:
    """Leaves the label, the columns and the kind of number."""
    match = re.fullmatch(r"(.{40,}? )(?=[\d. ]{10}$)\d+(\.\d\d)? *", line)
    return line if not match else match[1] + ("0.00" if match[2] else "0")


def saved_in(folder: Path) -> Json:
    (path,) = (path for path in folder.iterdir() if ".pytorch." not in path.name)
    return strict_json(path.read_text())


def kinds_in(figures: Json) -> list[str]:
    return [f"{key}: {type(value).__name__}" for key, value in figures.items()]


def pytorch_layout(path: Path) -> Json:
    records = strict_json(f'{{"all": {path.read_text()}}}')["all"]
    benchmark, metric = records[0]["benchmark"], records[0]["metric"]
    arguments = benchmark["extra_info"]["args"]
    return {
        "names": " ".join(record["metric"]["name"] for record in records),
        "keys": [
            " ".join(part) for part in (records[0], benchmark, benchmark["extra_info"], metric)
        ],
        "titles": [benchmark["name"], records[0]["model"]["name"]],
        "extra_info": " ".join(metric["extra_info"]),
        "args": " ".join(sorted(k for k in arguments if not re.fullmatch(UNSHARED_ARGUMENTS, k))),
    }


def layout_of(stdout: str, folder: Path) -> Json:
    """`folder` is the run's --result-dir."""
    return {
        "files": sorted(re.sub(r"\d{8}-\d{6}", "STAMP", path.name) for path in folder.iterdir()),
        "console": [mask(line) for line in block_of(stdout)],
        "keys": kinds_in(saved_in(folder)),
        "pytorch": [pytorch_layout(path) for path in folder.glob("*.pytorch.json")],
    }
