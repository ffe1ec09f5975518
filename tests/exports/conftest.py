import io
import zipfile

import pytest


@pytest.fixture
def fetch(owner_client, dataset):
    """Download an export of the dataset from its page, and return its files by name."""

    def fetch(format="isic", download="all", **query):
        response = owner_client.get(f"/datasets/{dataset.pk}/export/", query | {"format": format, "download": download})
        assert response.status_code == 200
        if format == "measurements":
            return {"measurements.csv": response.getvalue()}
        with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    return fetch
