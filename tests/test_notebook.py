"""What a real Jupyter kernel shows."""

from jupyter_client.manager import run_kernel

CELL = """
import pandas as pd, imm, imm.notebook
imm.notebook._QUIET_SECONDS = {quiet}
imm.fit(pd.DataFrame(dict(error=imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1))), "mixture2p")
"""


def test_a_long_fit_shows_progress_and_then_a_table_and_a_quick_one_only_the_table():
    def shown(quiet):
        messages = []
        kernel.execute_interactive(CELL.format(quiet=quiet), output_hook=messages.append)
        return [m["content"]["data"]["text/html"] for m in messages if "data" in m["content"]]

    with run_kernel() as kernel:
        bar, *_, cleared, result = shown(quiet=0)
        assert shown(quiet=3600) == [result]
    assert bar.startswith("<progress")
    assert cleared == ""
    assert "<table>" in result
    assert "kappa" in result
