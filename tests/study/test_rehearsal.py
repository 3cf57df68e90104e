import json
import subprocess
import sys

import pytest

from ..devices.device_support import in_own_network


def test_two_rehearsed_sessions_over_real_lsl_pool_to_the_figures_of_their_rows(request, tmp_path):
    if not in_own_network(request):
        return
    brief = "--targets", "1", "--answers", "3", "--periods", "look=0.1,respond=0.45,idle=0", "--delay", "0"
    command = [sys.executable, request.config.rootpath / "benchmarks" / "study.py", tmp_path, *brief]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert [each["rows"]["answered"] for each in found.values()] == [3, 3]
    for each in found.values():
        assert each["pooled"] == pytest.approx(each["recomputed"], rel=1e-4)
        assert each["stamp_error"] < 1e-5
    assert found["simulated-1"]["pooled"]["accuracy"] > 0.5
    recorded = json.loads(next(tmp_path.glob("sessions/*/session.json")).read_bytes())
    assert (recorded["method"], recorded["seed"], recorded["periods"]["respond"]) == ("ellipse-low", 0, 0.45)
    assert (tmp_path / "pooled" / "bit-rate.pdf").is_file()
