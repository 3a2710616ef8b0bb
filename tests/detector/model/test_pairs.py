import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from scm_spacy.detector.model.inputs import Pair, PairEncoder, sub_batches
from scm_spacy.errors import ScmError

TEXT, CONTEXT = "elves are all lazy", "robots had tea here so pirates sang at noon"


@pytest.fixture(params=["bert", "roberta"])
def tokenizer(request, encoders):
    return AutoTokenizer.from_pretrained(encoders[request.param])


def test_every_length_gives_the_pair_of_the_tokenizer_with_the_context_cut_first(tokenizer):
    alone, both = (len(tokenizer(*texts).input_ids) for texts in ([TEXT], [TEXT, CONTEXT]))
    with_no_room = alone - 2 + tokenizer.num_special_tokens_to_add(pair=True)
    for length in range(6, both + 2):
        text = TEXT if length > with_no_room else f"{TEXT} {TEXT}"
        [found] = PairEncoder(tokenizer, length)([Pair(text, CONTEXT)])
        texts, cut = ([text, CONTEXT], "only_second") if text == TEXT else ([text], True)
        expected = tokenizer(*texts, truncation=cut, max_length=length, return_token_type_ids=True)
        assert (found.ids, found.segments) == (expected.input_ids, expected.token_type_ids)
        assert found.cut == (text != TEXT, length < both)
        assert found.text_end == [*expected.sequence_ids(), 1].index(1)


def test_a_text_that_just_fits_loses_only_its_context(tokenizer):
    ids = tokenizer(TEXT).input_ids
    found, alone = PairEncoder(tokenizer, len(ids))([Pair(TEXT, CONTEXT), Pair(TEXT)])
    assert (found.ids, found.cut) == (ids, (False, True))
    assert (alone.ids, alone.cut) == (ids, (False, False))


def test_a_typed_separator_is_text(tokenizer):
    [found] = PairEncoder(tokenizer, 64)([Pair(f"so {tokenizer.sep_token} true")])
    assert found.ids.count(tokenizer.sep_token_id) == 1


def test_there_must_be_room_for_text(tokenizer):
    with pytest.raises(ScmError, match="max_length must be more than"):
        PairEncoder(tokenizer, 3)


@given(st.lists(st.integers(1, 90)), st.integers(1, 300), st.integers(0, 40))
def test_sub_batches_hold_every_text_once_within_the_limits(lengths, pieces, padding):
    groups = sub_batches(lengths, pieces, padding)
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    for own in ([lengths[index] for index in group] for group in groups):
        assert len(own) == 1 or max(own) * len(own) <= min(pieces, sum(own) + padding)


def test_texts_of_like_length_share_a_sub_batch():
    assert sub_batches([10, 90, 11, 88, 9], 2048, 64) == [[1, 3], [2, 0, 4]]


def test_a_tag_follows_the_text_and_outlasts_its_end(tokenizer):
    [whole] = PairEncoder(tokenizer, 64)([Pair(TEXT, CONTEXT, "rude")])
    assert whole.ids == tokenizer(f"{TEXT} rude", CONTEXT).input_ids
    assert not whole.cut[0]
    ids = tokenizer("elves are all rude").input_ids
    [cut] = PairEncoder(tokenizer, len(ids))([Pair(TEXT, CONTEXT, "rude")])
    assert (cut.ids, cut.cut[0]) == (ids, True)
