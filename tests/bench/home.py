"""An empty database for one benchmark."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def fresh_home() -> Iterator[Path]:
    """Its code cache is empty too, unless SHOAL_BENCH_CODE names the `code` folder of another home."""
    with tempfile.TemporaryDirectory() as folder:
        if code := os.environ.get("SHOAL_BENCH_CODE"):
            (Path(folder) / "code").symlink_to(Path(code).resolve(strict=True))
        yield Path(folder)
