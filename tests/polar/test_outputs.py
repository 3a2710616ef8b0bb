"""The polar commands replace nothing that they read, and refuse JSON that is nested too deep."""

import pytest

import scm_spacy
from scm_spacy import ScmError

PAIRS = "group,word\nelf,kind\n"


@pytest.mark.parametrize("option", ["pairs", "seeds", "demographic"])
def test_counter_keeps_its_inputs(write, option):
    given = {name: write(f"{name}.csv", PAIRS) for name in ("pairs", option)}
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.polar_counter(output=given[option], **given)
    assert given[option].read_text() == PAIRS


@pytest.mark.filterwarnings("ignore:The bundled table holds no vectors")
def test_groups_keeps_an_earlier_table_that_it_reads(write, tmp_path):
    pairs, folder = write("pairs.csv", PAIRS), tmp_path / "out"
    scm_spacy.polar_groups(pairs, output=folder)
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.polar_groups(pairs, output=folder, demographic=folder / "words.csv")
    assert str(tmp_path) not in (folder / "run.json").read_text()


def test_a_plot_with_no_ending_keeps_an_input_that_has_one(scm, write):
    negators = write("plane.svg", "not\n")
    done = scm("polar", "words", "kind", "--negators", negators, "-o", "plane", status=1)
    assert "both an input" in done.stderr
    assert negators.read_text() == "not\n"


@pytest.mark.parametrize("option", ["lexicon", "words"])
def test_extend_keeps_its_inputs(write, option):
    path = write("mine.csv", "term,warmth\nkind,1\nrude,-1\n")
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.extend_lexicon(output=path, **{option: path})


@pytest.mark.parametrize("command", [scm_spacy.polar_groups, scm_spacy.polar_validate])
@pytest.mark.parametrize("start", ["", '{"data":'])
def test_deep_json_is_refused(write, command, start):
    deep = write("deep.json", start + "[" * 100_000 + "]" * 100_000 + "}" * bool(start))
    with pytest.raises(ScmError, match=r"deep\.json"):
        command(deep)
