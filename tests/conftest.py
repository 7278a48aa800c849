import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("quick")


@pytest.fixture(scope="session")
def wages_path():
    return Path(__file__).parents[1] / "examples" / "data" / "wages.csv"


@pytest.fixture(scope="session")
def data_folder():
    """The folder of the larger public tables."""
    if "PLTR_DATA" not in os.environ:
        pytest.skip("PLTR_DATA does not name the folder of the public data sets")
    return Path(os.environ["PLTR_DATA"]).resolve()
