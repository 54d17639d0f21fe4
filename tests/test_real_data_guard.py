"""A real-data test may be skipped only where there is no real data."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(("there", "outcome"), [(True, "1 error"), (False, "1 skipped")])
def test_a_real_data_test_that_cannot_run_fails_if_the_folder_is_there(tmp_path, there, outcome):
    folder = tmp_path if there else tmp_path / "missing"
    test = "tests/linking/test_senses.py::test_senses_in_the_extract"
    command = [sys.executable, "-m", "pytest", "-q", "-m", "realdata", "-p", "no:cacheprovider", test]
    environment = os.environ | {"KGDST_TEST_DATA": str(folder)}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert outcome in result.stdout.splitlines()[-1]
