import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ISIC 2017 data, which is not part of the repository."""
    folder = Path(os.environ.get("LESIONWEB_REAL_DATA", REPOSITORY.parent / "shared" / "data"))
    if not (folder / "isic2017").is_dir():
        pytest.skip("no ISIC 2017 data; set LESIONWEB_REAL_DATA")
    return folder
