"""These tests need the servers that scripts/with-servers starts."""

import os
import uuid

import boto3
import psycopg
import pytest

from tests.installation import Installation


def server(variable):
    return os.environ.get(variable) or pytest.skip("needs real servers; run scripts/with-servers make test")


@pytest.fixture(autouse=True)
def only_with_servers():
    server("LESIONWEB_TEST_POSTGRES")


@pytest.fixture
def new_postgres():
    """Make an empty database, and return the setting for it."""

    def create():
        url, name = server("LESIONWEB_TEST_POSTGRES"), f"site_{uuid.uuid4().hex}"
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return {"DATABASE_URL": f"{url.rpartition('/')[0]}/{name}"}

    return create


@pytest.fixture
def bucket():
    return boto3.resource("s3", endpoint_url=server("LESIONWEB_TEST_S3")).create_bucket(Bucket=uuid.uuid4().hex)


@pytest.fixture
def s3(bucket):
    return {"LESIONWEB_S3_BUCKET": bucket.name, "LESIONWEB_S3_ENDPOINT": server("LESIONWEB_TEST_S3")}


@pytest.fixture(params=["sqlite", "postgres"])
def either(request, tmp_path, new_postgres):
    """A new installation on each database in turn."""
    return Installation(tmp_path / "data", **new_postgres() if request.param == "postgres" else {})
