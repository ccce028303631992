"""What every index promises. The real server has no k-NN plugin, so it sits out the tests with vectors."""

import uuid
from contextlib import contextmanager

import pytest

from sakura.aws import opensearch
from sakura.aws.opensearch import OpenSearchIndex
from sakura.ports.search import Indexed
from sakura.search.embedded import EmbeddedIndex
from sakura.search.ranking import unit
from sakura.search.terms import terms_of
from tests.fakes.opensearch import FakeOpenSearch
from tests.fakes.real_opensearch import real_opensearch
from tests.fakes.storage import HeldBlobs

WITH_KNN = ["embedded", "serverless", "domain"]


@pytest.fixture(scope="module")
def real_url():
    with real_opensearch() as url:
        yield url


@contextmanager
def index_of(request):
    request.getfixturevalue("monkeypatch").setattr(opensearch, "PAUSE_SECONDS", 0.02)
    if request.param == "embedded":
        yield EmbeddedIndex(HeldBlobs())
    elif request.param == "real":
        yield OpenSearchIndex(request.getfixturevalue("real_url"))
    else:
        with FakeOpenSearch(serverless=request.param == "serverless", lag=2) as server:
            yield OpenSearchIndex(server.root, serverless=server.serverless)


@pytest.fixture(params=[*WITH_KNN, pytest.param("real", marks=pytest.mark.xdist_group("opensearch"))])
def index(request):
    with index_of(request) as index:
        yield index


@pytest.fixture(params=WITH_KNN)
def knn(request):
    with index_of(request) as index:
        yield index


@pytest.fixture
def repo():
    return f"acme/shop-{uuid.uuid4().hex}"


def passage(key, text="", *vector):
    return Indexed(key, terms_of(text), unit(vector))


async def by_keywords(index, repo, query, count=10):
    return list((await index.search(repo, terms_of(query), (), count)).by_keywords)


async def by_vector(index, repo, *vector, count=10):
    return list((await index.search(repo, [], unit(vector), count)).by_vector)


async def test_a_repository_that_was_never_indexed_holds_and_finds_nothing(index, repo):
    assert await index.held(repo) == {}
    assert await index.search(repo, ["retry"], (), 5) == ({}, {})
    await index.drop(repo)


async def test_the_passage_with_more_of_the_words_comes_first(index, repo):
    texts = {"one": "Payments are logged", "both": "Failed payments are retried", "none": "Tabs, not spaces"}
    await index.update(repo, [passage(key, text) for key, text in texts.items()], ())
    assert await by_keywords(index, repo, "retrying a payment") == ["both", "one"]
    assert await by_keywords(index, repo, "retrying a payment", count=1) == ["both"]


@pytest.mark.parametrize(
    ("query", "found"),
    [("数据库迁移怎么命名", ["zh"]), ("锁", ["zh"]), ("utcNow", ["code"]), ('utc_now( AND * -"x', ["code"]), ("?", [])],
)
async def test_chinese_identifiers_and_query_syntax_are_all_just_words(index, repo, query, found):
    await index.update(repo, [passage("zh", "迁移数据库之前先加锁。"), passage("code", "Call `utc_now()`.")], ())
    assert await by_keywords(index, repo, query) == found


async def test_a_removed_passage_is_gone_and_repeating_an_update_changes_nothing(index, repo):
    await index.update(repo, [passage("old", "retry"), passage("kept", "money")], ())
    for _ in range(2):
        await index.update(repo, [passage("new", "retry")], {"old", "never-there"})
    assert await index.held(repo) == {"kept": 0, "new": 0}
    assert await by_keywords(index, repo, "retry") == ["new"]


async def test_repositories_are_apart_even_with_like_names_and_the_same_ids(index, repo):
    other = f"{repo}-2"
    await index.update(repo, [passage("same", "public")], ())
    await index.update(other, [passage("same", "secret"), passage("theirs", "secret")], ())
    assert await by_keywords(index, repo, "secret") == []
    await index.drop(repo)
    assert await index.held(repo) == {}
    assert await index.held(other) == {"same": 0, "theirs": 0}


async def test_more_passages_than_one_page_are_all_held(index, repo):
    keys = [f"p{number}" for number in range(opensearch.PAGE + 5)]
    await index.update(repo, [passage(key, key) for key in keys], ())
    assert (await index.held(repo)).keys() == set(keys)


async def test_the_nearest_vector_comes_first(knn, repo):
    assert await by_vector(knn, repo, 1, 0) == []
    await knn.update(repo, [passage("far", "", -1, 0), passage("near", "", 9, 1), passage("aside", "", 0, 1)], ())
    assert await by_vector(knn, repo, 1, 0) == ["near", "aside", "far"]


async def test_another_repositorys_nearer_vectors_take_none_of_the_places(knn, repo):
    await knn.update("other/repo", [passage(f"theirs{n}", "", 1, 0) for n in range(5)], ())
    await knn.update(repo, [passage("ours", "", 0, 1)], ())
    assert await by_vector(knn, repo, 1, 0, count=2) == ["ours"]


async def test_a_passage_can_be_replaced_by_one_of_other_dimensions(knn, repo):
    await knn.update(repo, [passage("a", "retry", 1, 0), passage("b", "money", 0, 1)], ())
    await knn.update(repo, [passage("a", "retry", 1, 0, 0)], {"a"})
    assert await knn.held(repo) == {"a": 3, "b": 2}
    assert await by_vector(knn, repo, 1, 1, 1) == ["a"]
    assert await by_keywords(knn, repo, "retry") == ["a"]


async def test_a_vector_of_zeros_is_accepted(knn, repo):
    await knn.update(repo, [passage("a", "", 0, 0)], ())
    assert await by_vector(knn, repo, 0, 0) == ["a"]
