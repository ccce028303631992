import json

import pytest

from tests.scenarios.secrets import token, unpacked

pytestmark = pytest.mark.xdist_group("stack")


def test_a_token_is_reported_and_is_not_in_the_bucket_the_table_the_log_or_a_request(stack, model, new_repo):
    secret, repo = token(), new_repo("{enable_pr_summary: true, sakura_memory.enabled: false}")
    files = {"price.py": f"price = 1 / 0\nkey = '{secret}'\n", ".env": f"KEY={secret}\n", "tax.py": "rate = 0.2\n"}
    pull = repo.open_pull(files, title=f"Use {secret}")
    stack.settle()

    assert sorted(thread.line for thread in pull.threads) == [1, 2]
    s3, bucket = stack.client("s3"), stack.outputs["Bucket"]
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
    keys = [item["Key"] for page in pages for item in page["Contents"] if f"{repo.name}/" in item["Key"]]
    objects = {key: unpacked(s3.get_object(Bucket=bucket, Key=key)["Body"].read()) for key in keys}
    assert any(key.endswith(".pack") and b"rate = 0.2" in data for key, data in objects.items())
    assert [key for key, data in objects.items() if secret.encode() in data] == []
    said = [stack.rows(repo.name), stack.log.read_text(), [asked.messages for asked in model.calls]]
    said += [each.body for each in (*pull.reviews, *pull.threads)]
    assert secret.encode() not in unpacked(json.dumps(said).encode())
