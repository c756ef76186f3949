"""The format, against what ExecuTorch's Python generator wrote."""

import pytest
from cases import CASES, run_case


def test_no_case_is_lost():
    assert len(CASES) >= 60


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, tmp_path):
    run_case(case, case, tmp_path)
