"""The AWS adapters, against moto."""

import json
import threading
from datetime import timedelta

import pytest
from moto import mock_aws
from moto.core.botocore_stubber import BotocoreStubber

from sakura.aws import clients
from sakura.aws.blobs import S3Blobs
from sakura.aws.clients import client
from sakura.aws.executions import StateMachine
from sakura.aws.secrets import AwsSecret
from sakura.aws.state import DynamoState
from sakura.records import now
from sakura.records.runs import Job
from tests.scenarios.contracts import BlobsContract, StateContract


@pytest.fixture(autouse=True)
def aws(monkeypatch):
    # moto's conditional writes are not atomic between threads, as DynamoDB's are.
    lock, answer = threading.RLock(), BotocoreStubber.process_request

    def one_at_a_time(*arguments):
        with lock:
            return answer(*arguments)

    monkeypatch.setattr(BotocoreStubber, "process_request", one_at_a_time)
    with mock_aws():
        yield
    clients._client.cache_clear()


class TestDynamoState(StateContract):
    @pytest.fixture
    def state(self):
        client("dynamodb").create_table(
            TableName="table",
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        )
        return DynamoState("table")

    async def test_a_scan_goes_on_past_a_page_of_expired_items(self, state):
        for number in range(5):
            await state.put("acme/shop", f"old/{number}", "x" * 300_000, over=None, keep_seconds=-5)
        await state.put("acme/shop", "run/1", "live", over=None)
        assert [item.key for item in await state.scan("acme/shop")] == ["run/1"]

    async def test_the_tables_ttl_is_in_whole_seconds_and_never_early(self, state):
        await state.put("acme/shop", "lease", "held", over=None, keep_seconds=0.5)
        [row] = client("dynamodb").scan(TableName="table")["Items"]
        assert int(row["ttl"]["N"]) >= float(row["expires"]["N"]) - 0.001

    async def test_a_write_that_boto3_sends_twice_counts_as_done(self, state):
        client("dynamodb").meta.events.register_first(
            "needs-retry.dynamodb.PutItem", lambda attempts, **_: 0.01 if attempts == 1 else None
        )
        assert await state.put("acme/shop", "key", "value", over=None)


class TestS3Blobs(BlobsContract):
    @pytest.fixture
    def blobs(self, tmp_path):
        client("s3").create_bucket(Bucket="bucket")
        return S3Blobs("bucket", tmp_path / "cache", cache_bytes=25)

    async def test_a_file_is_downloaded_again_only_when_it_has_changed(self, blobs):
        downloads = []
        client("s3").meta.events.register("before-call.s3.GetObject", lambda **_: downloads.append(1))
        for content in (b"old", b"new"):
            await blobs.put("acme/shop/archive", content)
            assert [(await blobs.get_file("acme/shop/archive")).read_bytes() for _ in range(3)] == [content] * 3
        assert len(downloads) == 2

    async def test_the_disk_keeps_only_the_files_last_used(self, blobs):
        for name in "abc":
            await blobs.put(f"acme/shop/{name}", name.encode() * 10)
        for name in "abac":
            await blobs.get_file(f"acme/shop/{name}")
        assert sorted(file.read_text()[0] for file in blobs.cache.iterdir()) == ["a", "c"]


async def test_a_secret_is_read_as_it_was_last_written():
    secret = AwsSecret(client("secretsmanager").create_secret(Name="models", SecretString="{}")["ARN"])
    await secret.write("密钥")
    assert await secret.read() == "密钥"


async def test_a_job_starts_one_execution_and_is_listed_as_broken_once_that_is_stopped():
    states = client("stepfunctions")
    definition = json.dumps({"StartAt": "End", "States": {"End": {"Type": "Succeed"}}})
    created = states.create_state_machine(name="m", definition=definition, roleArn="arn:aws:iam::123456789012:role/r")
    machine, job = StateMachine(created["stateMachineArn"]), Job(id="guid", kind="review", repository="acme/shop")
    await machine.start(job)
    await machine.start(job.model_copy(update={"full": True}))
    [execution] = states.list_executions(stateMachineArn=machine.arn)["executions"]
    assert await machine.broken(since=now() - timedelta(days=1)) == []

    states.stop_execution(executionArn=execution["executionArn"])
    assert await machine.broken(since=now() - timedelta(days=1)) == [job]
    assert await machine.broken(since=now() + timedelta(days=1)) == []
