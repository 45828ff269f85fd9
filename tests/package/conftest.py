import sys
from pathlib import Path

# The Debian root is shared with the tests of the image.
sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "image"))
