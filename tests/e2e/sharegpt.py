"""A ShareGPT file, and a tokenizer that counts words as the simulator does."""

import json
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers


def save_word_tokenizer(folder: Path) -> None:
    model = models.WordPiece({"[UNK]": 0, "word": 1}, unk_token="[UNK]")
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))


def save_sharegpt(path: Path, lengths: Iterable[tuple[int, int]]) -> None:
    """Row i's prompt begins with the word `rowi`."""
    rows = [
        {"conversations": [{"value": f"row{i}" + " word" * (asked - 1)}, {"value": "word " * said}]}
        for i, (asked, said) in enumerate(lengths)
    ]
    path.write_text(json.dumps(rows))
