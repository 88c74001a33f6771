"""The machine that a benchmark ran on. Linux only."""

import os
import re
from pathlib import Path


def processor() -> str:
    """VNNI is named since int8 models run much faster with it."""
    description = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", description)
    vnni = "with" if "vnni" in description else "without"
    return f"{len(os.sched_getaffinity(0))} cores of {name[1] if name else os.uname().machine}, {vnni} VNNI"
