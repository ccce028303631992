import asyncio

import pytest

from sakura.errors import ModelFailed, SearchDown
from sakura.ports.search import Matches
from sakura.search import finder as finding
from sakura.search.embedded import EmbeddedIndex
from sakura.search.finder import Embedder, Finder
from sakura.search.passages import passages_of
from sakura.search.ranking import fuse
from tests.fakes.storage import held_store

DOCS = {"money.md": "# Amounts\nPrices are whole cents.\n# Rounding\nRound once.", "time.md": "Store clocks in UTC."}
MEANINGS = [("cents", "currency", "金额"), ("UTC", "timezone", "时区")]


class Model:
    def __init__(self, name="small", padding=1, fails_after=None):
        self.embedder = Embedder(name, self.embed)
        self.padding = padding
        self.fails_after = fails_after
        self.seen = []

    async def embed(self, texts):
        await asyncio.sleep(0)
        if self.fails_after is not None and len(self.seen) >= self.fails_after:
            raise ModelFailed("503")
        self.seen += texts
        return [[float(any(w in text for w in words)) for words in MEANINGS] + [0.1] * self.padding for text in texts]


@pytest.fixture
def store():
    return held_store()


def finder(store, docs, model=None, index=None):
    passages = [passage for path, text in docs.items() for passage in passages_of(path, text)]
    return Finder(index or EmbeddedIndex(store.blobs), store, passages, model and model.embedder)


async def paths(finder, query):
    return [hit.path for hit in await finder.find(query, 5)]


async def test_the_first_search_builds_the_index_and_keywords_alone_find_only_what_matches(store):
    [hit] = await finder(store, DOCS).find("price", 5)
    assert (hit.path, hit.heading, hit.text) == ("money.md", "Amounts", "Prices are whole cents.")


@pytest.mark.parametrize(("query", "path"), [("currency", "money.md"), ("时区", "time.md")])
async def test_vectors_find_what_shares_no_word_with_the_query(store, query, path):
    assert (await paths(finder(store, DOCS, Model()), query))[0] == path


async def test_an_edit_embeds_only_the_section_that_changed(store):
    await finder(store, DOCS, Model()).update()
    edited, model = DOCS | {"money.md": DOCS["money.md"].replace("once", "last")}, Model()
    for _ in range(2):
        await finder(store, edited, model).update()
    assert model.seen == ["money > Rounding\n\nRound last."]
    assert len(await EmbeddedIndex(store.blobs).held(store.scope)) == 3


@pytest.mark.parametrize(("name", "padding"), [("large", 1), ("large", 5), ("small", 5)])
async def test_another_model_or_other_dimensions_mean_a_rebuild(store, name, padding):
    await finder(store, DOCS, Model()).update()
    assert (await paths(finder(store, DOCS, model := Model(name, padding)), "timezone"))[0] == "time.md"
    assert len(model.seen) == 1 + 3
    assert list((await EmbeddedIndex(store.blobs).held(store.scope)).values()) == [2 + padding] * 3


async def test_a_deleted_or_renamed_document_is_not_returned_even_by_an_index_that_lags(store):
    class Lagging(EmbeddedIndex):
        async def update(self, repository, add, remove):
            await super().update(repository, add, ())

    await finder(store, DOCS).update()
    after = finder(store, {"clock.md": DOCS["time.md"]}, index=Lagging(store.blobs))
    assert await paths(after, "UTC cents") == ["clock.md"]


@pytest.mark.parametrize("blob", [b"", b"\xff{", b'{"version": 2, "rows": {}}', b'{"rows": 3}'])
async def test_a_damaged_or_foreign_index_is_built_again(store, blob):
    await finder(store, DOCS).update()
    [key] = store.blobs.data
    store.blobs.data[key] = blob
    assert await paths(finder(store, DOCS), "UTC") == ["time.md"]


async def test_batches_that_search_at_once_pay_for_each_passage_once(store):
    model = Model()
    found = await asyncio.gather(*(paths(finder(store, DOCS, model), "timezone") for _ in range(4)))
    assert [paths[0] for paths in found] == ["time.md"] * 4
    assert len(model.seen) == 4 + 3


async def test_vectors_that_were_paid_for_survive_a_failure(store):
    many = {f"{number}.md": f"Rule {number}" for number in range(100)}
    with pytest.raises(SearchDown, match="small gave no vectors: 503"):
        await finder(store, many, first := Model(fails_after=40)).update()
    await finder(store, many, second := Model()).update()
    assert first.seen
    assert len(first.seen) + len(second.seen) == 100


async def test_an_embedding_model_that_hangs_is_given_up_on(store, monkeypatch):
    monkeypatch.setattr(finding, "QUERY_SECONDS", 0.01)
    model = Model()
    model.embedder = Embedder("slow", lambda texts: asyncio.Event().wait())
    with pytest.raises(SearchDown, match="slow gave no vectors in"):
        await finder(store, DOCS, model).find("UTC", 5)


async def test_a_build_that_another_run_holds_is_not_awaited_for_ever(store, monkeypatch):
    monkeypatch.setattr(finding, "WAIT_SECONDS", 0)
    await store.acquire("index", "a run that died", 100)
    with pytest.raises(SearchDown, match="still building"):
        await finder(store, DOCS).find("UTC", 5)


async def test_with_no_documents_nothing_is_embedded_or_stored(store):
    assert await paths(finder(store, {}, model := Model()), "anything") == []
    assert (model.seen, store.blobs.data) == ([], {})


def test_a_passage_that_both_kinds_like_beats_one_that_only_one_likes():
    fused = fuse(Matches({"words": 9.0, "both": 8.0}, {"meaning": 0.9, "both": 0.85, "neither": 0.2}))
    assert list(fused) == ["both", "words", "meaning"]


async def test_a_query_that_is_about_nothing_finds_nothing_although_some_passage_is_the_nearest(store):
    find = finder(store, DOCS, Model()).find
    assert await find("xyzzy plugh", 5, related_only=True) == []
    assert (await find("时区", 5, related_only=True))[0].path == "time.md"
