import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

OTHER_CAUSES = {"log, a mask": "`taken` is damaged", "results": "holds no simulation"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and a cap on a process's memory")
def test_past_a_limit_a_file_is_refused_with_little_memory(tmp_path):
    printed = subprocess.check_output([sys.executable, Path(__file__).with_name("past_limits.py"), tmp_path])
    outcomes = json.loads(printed)
    assert len(outcomes) > 20
    assert not {
        name: said for name, said in outcomes.items() if not re.search(OTHER_CAUSES.get(name, "the limit"), said)
    }
