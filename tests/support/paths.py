"""Where the sources and the binary under test are."""
import os
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
TESTS = PROJECT / "tests"
BINARY = Path(os.environ.get("HEAPDUMP", PROJECT / "build/heapdump")).resolve()
os.environ["HEAPDUMP"] = str(BINARY)  # for helpers that run in another directory
