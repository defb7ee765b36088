"""Where this checkout is. Importing this makes its source and its tests' support importable."""

import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(REPOSITORY / "generator"), str(REPOSITORY / "tests")]
