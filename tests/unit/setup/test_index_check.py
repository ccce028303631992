import pytest

from sakura.ports.search import Indexed
from sakura.project.search import SearchOutage
from sakura.settings import Settings
from sakura.setup.doctor.search import check_index
from sakura.setup.stack import Stack
from sakura.storage.deployment import Installed
from tests.scenarios.deployment import held_deployment


@pytest.fixture
async def stack():
    stack = Stack("sakura", "us-east-1", "CREATE_COMPLETE", {"GitHubApiUrl": "", "Search": "embedded"}, "")
    vars(stack.cloud)["deployment"] = deployment = held_deployment()
    await deployment.register(Installed(name="acme/shop", installation=1))
    await stack.cloud.index.update("acme/shop", [Indexed("passage", ["tea"])], ())
    return stack


async def test_an_index_without_vectors_warns_only_if_there_is_an_embedding_model(stack):
    assert (await check_index(stack, Settings())).status == "ok"
    found = await check_index(stack, Settings(embedding_model="vectors"))
    assert found.status == "warning" and "acme/shop is keyword-only" in found.detail


async def test_a_collection_is_left_asleep_with_no_embedding_model_and_an_outage_that_a_run_met_is_told(stack):
    stack.outputs["Search"] = "serverless"
    assert (await check_index(stack, Settings())).status == "skipped"
    await stack.cloud.deployment.store("acme/shop").put("search-outage/run", SearchOutage(why="OpenSearch failed: 403"))
    found = await check_index(stack, Settings())
    assert found.status == "warning" and "403" in found.detail
