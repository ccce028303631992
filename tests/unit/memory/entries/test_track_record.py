from hypothesis import given
from hypothesis import strategies as st

from sakura.memory.entries.credit import Credit, credited
from sakura.memory.entries.entry import Entry, format_entry, parse_entry
from sakura.memory.entries.track_record import Counts

FILE = ".sakura/entries/utc.md"
FRESH = Entry(name="utc", file=FILE, content="Use UTC.", confidence=0.9)
FIXED, DISMISSED = Counts(fixed=1), Counts(dismissed=1)


def after(entry, by_pull):
    """Through the file after each pull request, as in life."""
    for number, counts in by_pull.items():
        (entry,) = credited([entry], [Credit(number=number, counts={"utc": counts})])
        entry = parse_entry(FILE, format_entry(entry))
    return entry


def test_fixes_raise_confidence_up_to_one_and_are_no_shield_against_later_dismissals():
    assert after(FRESH, {1: FIXED}).confidence == 0.95
    trusted = after(FRESH, dict.fromkeys(range(20), FIXED))
    assert trusted.confidence == 1
    assert after(trusted, dict.fromkeys((21, 22, 23), DISMISSED)).confidence < 0.3


def test_the_header_names_the_pull_requests():
    text = format_entry(after(FRESH, {41: DISMISSED, 44: Counts(fixed=2, ignored=1)}))

    assert "confidence: 0.685\n" in text
    assert "track_record:\n  fixed: [44, 44]\n  dismissed: [41]\n  ignored: [44]\n  start: 0.9\n---" in text


def test_a_confidence_that_a_person_sets_is_a_new_start_and_the_counts_stay():
    reset = after(FRESH, dict.fromkeys((1, 2, 3), DISMISSED)).model_copy(update={"confidence": 0.8})

    entry = after(reset, {3: DISMISSED, 4: DISMISSED})

    assert (entry.confidence, entry.track_record.counts.dismissed) == (0.52, 4)


counts = st.builds(Counts, fixed=st.integers(0, 3), dismissed=st.integers(0, 3), ignored=st.integers(0, 3))


@given(st.dictionaries(st.integers(1, 9), counts), st.dictionaries(st.integers(1, 9), counts))
def test_only_the_last_word_on_each_pull_request_counts_in_whatever_order_it_came(first, then):
    last_words = dict(sorted((first | then).items()))

    assert after(after(after(FRESH, first), then), then).confidence == after(FRESH, last_words).confidence
