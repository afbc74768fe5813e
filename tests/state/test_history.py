"""What the entries add up to."""

from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.state.history import Entry, History

PEOPLE = st.sampled_from(["ana", "ben"])
ANSWERS = st.one_of(
    st.builds(
        lambda label, who, settles: Entry("label", 0, label, who=who, detail={"settles": settles}),
        st.sampled_from("abc"),
        PEOPLE,
        st.booleans(),
    ),
    st.builds(
        lambda kind, who: Entry(kind, 0, who=who), st.sampled_from(["skip", "clear"]), PEOPLE
    ),
    st.just(Entry("review", 0)),
    st.just(Entry("rename", label="b", detail={"old": "a"})),
)


def history_of(*entries):
    history = History()
    history.apply([Entry("rows", detail={"count": 3}), Entry("ask", 0), *entries])
    return history


def standing(history):
    votes = list(history.votes.get(0, {}).items())
    rows = history.skipped, history.pending, history.in_review, history.confirmed
    return history.labels, votes, list(history.answered), rows


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(ANSWERS, max_size=5), ANSWERS.filter(lambda e: e.row == 0), st.lists(ANSWERS))
def test_a_reverted_answer_is_as_if_never_given(before, answer, after):
    revert = Entry("revert", 0, detail={"position": 2 + len(before)})
    reverted = history_of(*before, answer, *after, revert)
    assert standing(reverted) == standing(history_of(*before, *after))


def test_a_removed_class_stays_removed_when_a_correction_is_reverted():
    history = history_of(
        Entry("classes", detail={"classes": ["a", "slip"]}),
        Entry("label", 0, "slip"),
        Entry("label", 0, "a"),
        Entry("remove", label="slip"),
        Entry("revert", 0, detail={"position": 4}),
    )
    assert (history.classes, history.labels, list(history.pending)) == (["a"], {}, [0])


def test_a_key_and_a_description_follow_their_class():
    history = history_of(
        Entry("describe", label="a", detail={"key": "1", "description": "First"}),
        Entry("describe", label="b", detail={"key": "2"}),
        Entry("rename", label="z", detail={"old": "a"}),
        Entry("rename", label="z", detail={"old": "b"}),
    )
    assert (history.keys, history.descriptions) == ({"z": "1"}, {"z": "First"})
    assert history.spent_keys == {"1", "2"}


def test_a_review_keeps_the_label_until_it_is_answered():
    sent = Entry("label", 0, "a", who="ana"), Entry("review", 0)
    assert (history_of(*sent).labels, history_of(*sent).in_review) == ({0: "a"}, {0: None})
    passed = history_of(*sent, Entry("skip", 0, who="ana"))
    assert (passed.labels, passed.in_review, passed.confirmed) == ({0: "a"}, {}, set())
    assert history_of(*sent, Entry("label", 0, "a", who="ben")).confirmed == {0}
