import sys
from pathlib import Path

# The Debian root is shared with the tests of the image, and the manual's reader with its own.
sys.path[1:1] = [str(Path(__file__).resolve().parents[1] / name) for name in ("image", "docs")]
