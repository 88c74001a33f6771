"""Characters that no database stores: NUL, and lone surrogates."""

import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
