import pytest

from sakura.aws import opensearch
from sakura.aws.opensearch import OpenSearchIndex
from sakura.errors import SearchDown
from sakura.ports.search import Indexed
from tests.fakes.opensearch import FakeOpenSearch
from tests.fakes.server import HANG_UP, Response

REPO = "acme/shop"
TWO = [Indexed("a", ["retry"], [1.0, 0.0]), Indexed("b", ["money"], [0.0, 1.0])]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(opensearch, "PAUSE_SECONDS", 0.01)
    with FakeOpenSearch(serverless=True) as server:
        yield server


@pytest.fixture
def index(server):
    return OpenSearchIndex(server.root, serverless=True)


async def test_a_sleeping_collection_is_asked_again_until_it_wakes(server, index):
    server.fail(503, times=3)
    await index.update(REPO, TWO, ())
    assert await index.held(REPO) == {"a": 2, "b": 2}


async def test_a_collection_that_never_wakes_is_down(server):
    server.fail(503, times=1000)
    with pytest.raises(SearchDown):
        await OpenSearchIndex(server.root, serverless=server.serverless, wait_seconds=0.5).held(REPO)


async def test_an_index_that_was_never_made_is_empty(server, index):
    server.fail(Response(404, {"error": {"type": "index_not_found_exception"}, "status": 404}), times=1000)
    assert await index.held(REPO) == {}
    assert await index.search(REPO, ["tea"], [1.0, 0.0], 5) == ({}, {})
    await index.drop(REPO)


@pytest.mark.parametrize("failure", [Response(403, {"Message": "User: arn:aws:sts::1:role is denied"}), HANG_UP])
async def test_a_refusal_is_not_retried_and_names_no_host_or_role(server, index, failure):
    server.fail(failure, times=1000)
    with pytest.raises(SearchDown, match=r"^OpenSearch failed: (HTTP 403|ConnectionError)$"):
        await index.held(REPO)
    assert len(server.requests) == 1


async def test_a_throttled_item_of_a_bulk_request_is_sent_again(server, index):
    server.item_failures = [429]
    await index.update(REPO, TWO, ())
    assert await index.held(REPO) == {"a": 2, "b": 2}


async def test_a_refused_item_is_reported_although_the_request_got_200(server, index):
    server.item_failures = [400]
    with pytest.raises(SearchDown, match="refused 1 of 2 changes: rejected_execution_exception"):
        await index.update(REPO, TWO, ())
    assert await index.held(REPO) == {"b": 2}


async def test_an_answer_from_only_some_shards_is_not_taken_for_the_whole(server, index):
    server.fail(Response(200, {"timed_out": False, "_shards": {"failed": 1}, "hits": {"hits": []}}))
    with pytest.raises(SearchDown, match="only a part"):
        await index.held(REPO)


async def test_a_page_that_is_not_opensearchs_is_search_being_down(server, index):
    server.fail(Response(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}))
    with pytest.raises(SearchDown):
        await index.held(REPO)


async def test_a_write_that_is_slow_to_show_is_still_a_success(server, index, monkeypatch):
    monkeypatch.setattr(opensearch, "REFRESH_SECONDS", 0.05)
    server.lag = 10**6
    await index.update(REPO, TWO, ())
    assert len(server.documents) == 2
