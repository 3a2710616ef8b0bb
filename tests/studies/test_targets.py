import pandas as pd
import pytest
from study_corpus import one_row

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.matching.mentions import TargetFinder
from scm_spacy.matching.words import find_words
from scm_spacy.studies.targets import bundled_lists, read_targets

EXPECTED = {"nurse": ["nurse", "nurses"], "police": ["police officer"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "# Groups\nnurse = nurse, nurses\n\npolice=police officer\n"),
        ("t.txt", "\ufeffnurse,nurses\r\npolice=police officer"),
        ("t.csv", "target,term\nnurse,nurse\nnurse,nurses\npolice,police officer\n"),
        ("t.csv", 'Terms;Target\n"nurse, nurses";nurse\npolice officer;police\n'),
        ("t.txt", "target\tterms\nnurse\tnurse|nurses\npolice\tpolice officer\n"),
        ("t.json", '{"nurse": ["nurse", "nurses"], "police": "police officer"}'),
        ("t.json", '{"nurse": "nurse", "police": "police officer", "nurse": ["nurses"]}'),
        ("t.csv", 'target,terms\nnurse,"nurse\nnurses"\npolice,police officer\n'),
        ("t.csv", "target,terms,,\nnurse,nurse,nurses,\npolice,police officer,,\n"),
        ("t.csv", "target,term,term\nnurse,nurse,nurses\npolice,police officer,\n"),
        ("t.csv", "target,term 1,term 2,note\nnurse,nurse,nurses,a\npolice,police officer,,b\n"),
    ],
)
def test_files_of_targets(write, name, content):
    assert read_targets(write(name, content)) == EXPECTED


def test_options_and_mappings_merge():
    assert read_targets(["nurse", "nurse=nurses", {"police": "police officer"}]) == EXPECTED


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("nurse=", "has no terms"),
        ("=nurse", "has no name"),
        ("(all)=nurse", "is taken"),
        ([], "There are no targets"),
        ("absent.csv", "neither a file nor one of 'genders'"),
        ("potus=@potus", "can never match"),
    ],
)
def test_mistakes(given, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.coterms(pd.Series(["kind"]), given)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"targets": {"nurse": ["nurses"]}}', "target 'targets': give its terms as a list"),
        ('{"nurse": ["nurse", null]}', "target 'nurse': give its terms as a list"),
        ('["nurse", "doctor"]', "must hold one object"),
    ],
)
def test_json_of_another_shape_is_refused(write, content, message):
    with pytest.raises(ScmError, match=message):
        read_targets(write("t.json", content))


def test_a_target_may_have_the_name_of_a_header(write):
    assert read_targets(write("t.txt", "group, groups\nnurse\n")) == {
        "group": ["group", "groups"],
        "nurse": ["nurse"],
    }


def test_a_table_needs_its_header(write):
    with pytest.raises(ScmError, match=r"t\.csv, line 1: .*`target` and `terms`"):
        read_targets(write("t.csv", "nurse,nurses\ndoctor,doctors\n"))


def test_bundled_lists_load_and_can_be_copied(scm, write):
    assert list(bundled_lists()) == ["genders", "professions", "pronouns", "social-groups"]
    for name in bundled_lists():
        assert len(TargetFinder(read_targets(name)).names) >= 7
    assert read_targets(write("mine.txt", scm("targets", "genders").stdout)) == read_targets(
        "genders"
    )


@pytest.mark.parametrize(
    ("text", "mentioned"),
    [
        ("Nurses, nurses and a NURSE", ["nurse"]),
        ("the nurse’s #nurse #KindNurses", ["nurse"]),
        ("nursing @nurse example.com/nurse", []),
        ("a police officer's nurse", ["force", "police", "nurse"]),
        ("police. Officer", ["force"]),
        ("#MeToo", ["movement"]),
        ("#metoo", ["movement"]),
        ("me too", []),
    ],
)
def test_mentions(text, mentioned):
    finder = TargetFinder(EXPECTED | {"force": ["police"], "movement": ["#metoo"]})
    assert [finder.names[i] for i in finder.find(find_words([text])).targets] == mentioned


def test_target_terms_are_left_out_of_every_count(lexicon_with):
    lexicon = lexicon_with({"nurse": 1, "doctor": 1, "cold nurse": 1})
    posts = pd.Series(["cold nurse and doctor", "doctors"])

    def counts(**options):
        scores = scm_spacy.coterms(posts, ["nurse", "doctor"], lexicon=lexicon, **options)
        return [
            one_row(scores, target=name)[["words", "high", "low"]].tolist()
            for name in ("nurse", "(all)")
        ]

    assert counts() == [[2, 0, 1], [3, 0, 1]]
    assert counts(keep_targets=True) == [[4, 2, 0], [5, 3, 0]]


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_a_file_nested_very_deeply_is_refused(write, opening, closing):
    with pytest.raises(ScmError, match="nested over the limit of 200 levels"):
        read_targets(write("t.json", opening * 100_000 + "1" + closing * 100_000))


def posts_of(texts, targets, **options):
    scores = scm_spacy.coterms(pd.Series(texts), targets, **options).drop_duplicates("target")
    return dict(zip(scores["target"], scores["posts"], strict=True))


def test_an_acronym_that_is_also_a_word_matches_only_in_capitals(lexicon):
    texts = ["they help us", "Us nurses", "The US's nurse", "#StandWithUS uk", "Who is it", "WHO"]
    targets = ["US", "WHO", "NURSE", "UK", "pronoun=us"]
    with pytest.warns(ScmWarning, match="only in capitals: 'US', 'WHO'[.]"):
        found = posts_of(texts, targets, lexicon=lexicon)
    assert found == {"(all)": 6, "US": 2, "WHO": 1, "NURSE": 1, "UK": 1, "pronoun": 4}


def test_the_word_that_is_spelt_as_an_acronym_is_still_scored(lexicon_with):
    posts, lexicon = pd.Series(["ICE is like ice", "kind"]), lexicon_with({"ice": -1})
    with pytest.warns(ScmWarning, match="only in capitals"):
        scores = scm_spacy.coterms(posts, "ICE", lexicon=lexicon)
    assert one_row(scores, target="ICE")[["words", "low"]].tolist() == [3, 1]


def test_in_posts_in_lower_case_an_acronym_matches_in_any_case(lexicon):
    with pytest.warns(ScmWarning, match="posts are in lower case, so 'ICE' cannot be told"):
        assert posts_of(["abolish ice URL", "kind"], "ICE", lexicon=lexicon)["ICE"] == 1


def test_a_term_is_found_after_an_elision_whatever_the_lexicon(lexicon):
    texts = ["L'immigré", "d’immigrés", "un immigré", "dell'uomo politico", "o'immigré", "c'mon"]
    found = posts_of(texts, ["t=immigré,immigrés,uomo politico,mon"], lexicon=lexicon)
    assert found["t"] == 4
