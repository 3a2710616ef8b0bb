"""Reply links, and the context that is built from them. The samples are invented."""

import pytest

from scm_spacy.detector.data.threads import Post, context_of, link_replies
from scm_spacy.errors import ScmError

REDDIT = """id,link_id,parent_id,body,label,split
c2,t3_p,t1_c1,second,1,train
p,t3_p,,post,,train
c1,t3_p,t3_p,first,0,train
c3,t3_p,t1_gone,orphan,0,train
c4,t3_p,t3_p,[deleted],0,train
c5,t3_p,t1_c4,late,0,train
q,t3_q,,other,1,dev
"""
DETESTS = """comment_id,sentence_pos,reply_to,sentence,stereotype,news_title,split
1,2,1,A2.,0,News,train
1,1,1,A1.,1,News,train
2,1,1,B1.,0,News,train
3,1,2,C1.,0,News,train
3,10,2,C10.,1,News,train
3,2,2,C2.,0,News,train
1,1,1,D1.,1,Other,dev
"""


def test_parent_and_root_from_reply_links(convert):
    result = convert(REDDIT, context="parent,root")
    assert result.contexts == {
        "second": "first\npost",
        "first": "post",
        "orphan": "post",
        "late": "post",
    }
    assert result.record["context_sources"]["parent"] == {"parent": 2, "root": 2, "none": 1}
    assert "parent is not in the input: 1, the first in" in result.warnings
    assert result.record["counts"]["left_out"] == {"no label": 1, "no text": 1}


def test_no_filling_and_no_context(convert):
    unfilled = convert(REDDIT, context="parent", fill=False)
    assert unfilled.contexts == {"second": "first", "first": "post"}
    assert convert(REDDIT).contexts == {}


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("previous", ["News", "A1.", "A1. A2.", "B1.", "C1. C2."]),
        ("parent", ["News", "News", "A1. A2.", "B1.", "B1."]),
        ("root", ["News", "News", "A1. A2.", "A1. A2.", "A1. A2."]),
        ("title", ["News"] * 5),
    ],
)
def test_the_four_levels_of_detests(convert, level, expected):
    result = convert(DETESTS, context=level)
    assert [result.contexts[text] for text in ("A1.", "A2.", "B1.", "C1.", "C10.")] == expected
    assert result.contexts["D1."] == "Other"
    assert result.problems == {}


def test_the_pointers_of_detests_dis(convert, write):
    corpus = (
        "id,comment_id,text,level1,level2,level3,level4,stereotype\n"
        "s2,c1,A2.,s1,0,0,n1,0\ns1,c1,A1.,0,0,0,n1,1\ns3,c2,B1.,0,c1,c1,n1,0\n"
        "s4,c3,C1.,0,c2,c1,n1,0\ns5,c4,D1.,0,0,0,n2,1\n"
    )
    titles = write("level4.csv", "id,text\nn1,News\nn2,Hoax\n")
    assert convert(corpus, context="previous", titles=titles).contexts == {
        "A1.": "News",
        "A2.": "A1.",
        "B1.": "A1. A2.",
        "C1.": "B1.",
        "D1.": "Hoax",
    }
    assert convert(corpus, context="root").contexts == {"B1.": "A1. A2.", "C1.": "A1. A2."}
    with pytest.raises(ScmError, match="line 6: --titles has no id 'n2'"):
        convert(corpus, titles=write("level4.csv", "id,text\nn1,News\n"))


def test_stereohoax_s_ways_to_say_none(convert):
    corpus = (
        "tweet_id,conversation_id,in_reply_to_tweet_id,text,stereo,txt_father,txt_head,rh_text\n"
        "1,10,11,a,1,father,head,hoax\n2,20,21,b,1,0,head,hoax\n3,30,0,c,0,[],c,hoax\n"
    )
    assert convert(corpus, context="parent").contexts == {"a": "father", "b": "head", "c": "hoax"}


def test_context_in_columns(convert):
    corpus = "text,label,context,turn\na,1,before,bot\nb,1,,bot\nc,0,,_\n"
    assert convert(corpus).contexts == {"a": "before"}
    assert convert(corpus, context="none").contexts == {}
    both = convert(corpus, context_column=["turn", "context"])
    assert both.contexts == {"a": "bot\nbefore", "b": "bot"}


def test_a_cycle_is_cut_and_stays_on_one_side(convert):
    corpus = "id,parent_id,text,label\n1,2.0,a,1\n2,1.0,b,1\n3,2.0,c,1\n4,,d,1\n"
    result = convert(corpus, context="parent")
    assert result.contexts == {"c": "b"}
    assert result.problems == {"cycle": 2}
    assert result.texts == {"train": ["a", "b", "c"], "dev": ["d"]}


def test_a_level_that_nothing_has_is_refused(convert):
    with pytest.raises(ScmError, match="'parent', but no text has one"):
        convert("text,label\na,1\nb,1\n", context="parent")
    with pytest.raises(ScmError, match="--context names 'parnet'"):
        convert(REDDIT, context="parnet")


def test_rounded_ids_are_not_followed(convert):
    with pytest.raises(ScmError, match="line 2: a spreadsheet has rounded"):
        convert("id,parent_id,text,label\n1.2E+17,,a,1\n1.3E+17,1.2E+17,b,0\n", context="parent")


def contexts(posts, level):
    pairs = zip(posts, link_replies(posts), strict=True)
    return [context_of(post, message, [level], fill=False)[0] for post, message in pairs]


def test_ids_that_start_again_in_each_thread():
    posts = [
        Post(text=f"{thread}.{n}", id=str(n), parent_id=str(n - 1 or ""), thread=thread)
        for thread in "12"
        for n in (1, 2, 3)
    ]
    assert contexts(posts, "parent") == ["", "1.1", "1.2", "", "2.1", "2.2"]
    assert contexts(posts, "root") == ["", "1.1", "1.1", "", "2.1", "2.1"]


def test_a_parent_is_not_guessed_among_several():
    posts = [Post(text="a", id="1"), Post(text="b", id="1"), Post(text="c", id="2", parent_id="1")]
    assert contexts(posts, "parent") == ["", "", ""]
    assert link_replies(posts)[2].fault == "ambiguous_parent"


def test_the_top_of_a_broken_chain_is_no_root():
    posts = [Post(text="a", id="2", parent_id="1"), Post(text="b", id="3", parent_id="2")]
    assert contexts(posts, "root") == ["", ""]


def test_a_very_deep_thread():
    posts = [Post(text=f"t{n}", id=str(n), parent_id=str(n - 1 or "")) for n in range(5000, 0, -1)]
    assert contexts(posts, "root") == ["t1"] * 4999 + [""]
