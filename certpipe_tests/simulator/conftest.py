import os
from pathlib import Path

import pytest


@pytest.fixture
def captures():
    folder = os.environ.get("CERTPIPE_TEST_CAPTURES")
    if not folder:
        pytest.skip("CERTPIPE_TEST_CAPTURES does not name a folder of captured replies")
    return Path(folder)
