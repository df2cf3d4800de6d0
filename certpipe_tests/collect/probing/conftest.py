import pytest

from certpipe.simulator import Swis


@pytest.fixture
def swis(app):
    registry = app.serve(Swis(now=app.clock))
    registry.add_body("049", countries={"CN": 1})
    return registry
