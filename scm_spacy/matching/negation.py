"""The cues of negation, and the words that decide its scope, with their lists for English.

The method is that of NegEx (Chapman et al. 2001): a negator opens a scope of a few words, a
terminator closes it early, and a pseudo-negation only looks like a negator. `scan.py` applies it.
The lists of another language are in its `rules.txt`, under the names that `Scope` gives them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache

from scm_spacy.arrays import Array
from scm_spacy.lexicon.languages import Language
from scm_spacy.lexicon.word_lists import expand
from scm_spacy.matching import terms as t
from scm_spacy.matching.inflections import with_plain_spellings
from scm_spacy.matching.languages import bundled_lines
from scm_spacy.matching.terms import read_terms


@dataclass(frozen=True)
class Scope:
    """The rules of scope. They are saved with a component, so that its results never change.

    The defaults are the rules of a component that was saved without any.
    """

    #: Words that end a scope: `not stupid but lazy`.
    terminators: Sequence[str] = ("but",)
    #: Phrases that neither negate nor are scored: `no doubt`.
    pseudo_negations: Sequence[str] = ()
    #: Words that are negated, and then end the scope: `never hesitates to help`.
    last_words: Sequence[str] = ()
    #: Words after which the scope goes on for one more: `not warm and friendly`.
    conjunctions: Sequence[str] = ()
    #: Words that let a scope cross the commas of a list: `not kind, honest or smart`.
    disjunctions: Sequence[str] = ()
    #: Subjects and finite verbs, which end a scope: `she's not rude she's kind`.
    clause_starts: Sequence[str] = ()
    #: The negators whose scope those do not end: `no nurse is rude`.
    clause_negators: Sequence[str] = ()
    #: Verbs that pass a negation on to the next clause (neg-raising): `I don't think she is kind`.
    raising_verbs: Sequence[str] = ()
    #: The negators that are scored where they negate no match: `a lack`.
    content_negators: Sequence[str] = ()
    #: Those of them that negate their subject, if they end its clause: `kindness is lacking`.
    trailing_negators: Sequence[str] = ()
    #: The negators that never cancel an earlier one (negative concord): `ain't no fool`.
    concord_negators: Sequence[str] = ()
    #: The negators whose scope a comparative ends, and the comparatives: `couldn't be kinder`.
    superlative_negators: Sequence[str] = ()
    #: A comparative is one word or two. One of two also ends the scope of a negative subject, which
    #: is both a clause negator and a concord negator: `no nurse is kinder`.
    comparatives: Sequence[str] = ()
    #: These are comparatives only if one of `than` follows: `nessuno è più onesto di lui`.
    bound_comparatives: Sequence[str] = ()
    than: Sequence[str] = ()
    #: The negators whose scope a word of degree ends, and those words: `never been so proud`.
    experience_negators: Sequence[str] = ()
    degree_words: Sequence[str] = ()
    #: These verbs end the scope of a superlative negator if one of `enough` follows in the clause,
    #: which the full stop of a title does not end: `can't recommend Dr. Lee enough`.
    praising_verbs: Sequence[str] = ()
    enough: Sequence[str] = ()
    titles: Sequence[str] = ()
    #: Phrases that end a scope, and are scored there only if listed whole: `never gives up`.
    idioms: Sequence[str] = ()
    #: Whether a negator after a negated match starts afresh (`not kind not honest`), one in a
    #: compound stays within it (`never-ending kindness`), and a scope enters quotes (`not "kind"`).
    local: bool = False
    #: The first part of a negation in two parts, and the negators that follow the verb and negate
    #: it too: `ne ment pas`. Of those, the bound ones negate only after the first part: `plus`.
    preverbal: Sequence[str] = ()
    postverbal: Sequence[str] = ()
    bound_negators: Sequence[str] = ()
    #: Pronouns, after which a word is a verb even with no first part: `il aide pas`.
    subjects: Sequence[str] = ()

    def flags(
        self, negators: Sequence[str], elisions: Sequence[str] = ()
    ) -> Iterator[tuple[Array, int]]:
        """The keys that the scan's table needs, each with its flags."""
        own = set(negators)  # A user's negator always negates, whatever else the rules make of it.
        free = [phrase for phrase in negators if phrase not in self.bound_negators]
        for phrases, flag in (
            (free, t.NEGATOR | t.LOCAL if self.local else t.NEGATOR),
            (self.terminators, t.ENDS_SCOPE),
            ([phrase for phrase in self.pseudo_negations if phrase not in own], t.PSEUDO),
            (self.last_words, t.LAST_IN_SCOPE),
            (self.conjunctions, t.CONJUNCTION),
            (self.disjunctions, t.DISJUNCTION),
            (self.clause_starts, t.STARTS_CLAUSE),
            (self.clause_negators, t.OVER_CLAUSE),
            ([phrase for phrase in self.raising_verbs if phrase not in own], t.RAISES),
            (self.content_negators, t.CONTENT),
            ([phrase for phrase in self.trailing_negators if phrase in own], t.TRAILING),
            (self.concord_negators, t.CONCORD),
            (self.superlative_negators, t.SUPERLATIVE),
            (self.experience_negators, t.EXPERIENCE),
            (self.degree_words, t.DEGREE),
            (self.praising_verbs, t.PRAISE),
            ((*self.enough, *self.than), t.ENOUGH),
            (self.titles, t.TITLE),
            ([phrase for phrase in self.idioms if phrase not in own], t.IDIOM),
            (self.preverbal, t.PREVERBAL),
            ([x for x in (*self.postverbal, *self.bound_negators) if x in own], t.POSTVERBAL),
            (self.subjects, t.SUBJECT),
        ):
            if phrases:
                terms = read_terms(phrases, elisions)
                yield terms.keys, flag
                yield terms.prefixes, t.CUE_GOES_ON
        # These are sought only within a scope, so a word as common as `is` needs no flag.
        yield read_terms(self.comparatives, elisions).keys, t.COMPARATIVE
        yield read_terms(self.bound_comparatives, elisions).keys, t.PRAISE


# The English lists. In a pattern, `a|b c` stands for `a c` and `b c`.
_CANNOT = "can't|cant|cannot|couldn't|couldnt"
_TRAILING_NEGATORS = expand("lacking, lacking here|there|today|nowadays")
_CONTENT_NEGATORS = _TRAILING_NEGATORS + expand("""
    lack|lacks|lacked, lack of, lacks|lacked|lacking in, fail|fails|failed|failing to,
    failure to, refuse|refuses|refused|refusing to, unable|unwilling to, far from,
    incapable|devoid|bereft|absence|opposite of, hardly|barely|scarcely|rarely|seldom, nobody
""")
_CLAUSE_NEGATORS = expand("""
    no|none|nobody|nothing|neither|nor, no|not one, not all|every|everyone|many, not a single,
    never|rarely|seldom is|are|was|were, by no means is|are|was|were, in no way is|are|was|were
""")
_OTHER_NEGATORS = expand("""
    anything but, no longer, by no means, in no way, less|rather than, instead of, nowhere near,
    not at all, not in the least|slightest, not the least|slightest bit, with no, no not,
    not|isn't|isnt|aren't|arent|wasn't|wasnt|weren't|werent|hasn't|hasnt|haven't|havent yet,
    can|could not, has|have|had|having|show|shows|showed|shown|showing|with|absolutely zero
""")
_EXPERIENCED = "been|met|seen|known|had|felt|heard|encountered|experienced|received|witnessed"
_EXPERIENCE_NEGATORS = expand(f"""
    never {_EXPERIENCED}, never ever|before {_EXPERIENCED}, never have|had i|we {_EXPERIENCED},
    never in my life {_EXPERIENCED}, never been treated, never worked|dealt with, never come across,
    never|won't|wont meet|find, will not meet|find, haven't|havent met|seen|known,
    have not met|seen|known, don't think i've ever {_EXPERIENCED},
    don't think i have ever {_EXPERIENCED}
""")
_COMPARATIVES = expand("""
    better|worse|abler|angrier|bolder|braver|brighter|calmer|cleverer|clumsier|colder,
    cooler|crazier|creepier|crueler|crueller|cuter|dearer|duller|dumber|easier|fairer|faster,
    finer|fitter|friendlier|funnier|gentler|greater|greedier|grumpier|happier|harder|harsher,
    humbler|keener|kinder|lazier|lovelier|luckier|meaner|nastier|nicer|nobler|politer|prouder,
    quicker|ruder|sadder|safer|sharper|sillier|slower|smarter|stronger|stupider|sweeter,
    tougher|truer|uglier|warmer|weaker|wiser|worthier
""")
_WISH_NEGATORS = expand(f"""
    {_CANNOT} ask|wish|hope for, can|could not ask|wish|hope for,
    couldn't|couldnt have asked|wished|hoped for, could not have asked|wished|hoped for
""")

ENGLISH_SCOPE = Scope(
    terminators=expand("""
        but|yet|however|although|though|tho|whereas|while|despite|except|instead|than,
        because|cuz|coz|since|unless|until|till|if|when|whenever|how|why|just|only|merely|simply
    """),
    pseudo_negations=expand(f"""
        not only|just|merely|least, not to mention, whether|like or not, believe it or not, why not,
        no doubt|wonder|question|matter|denying|less|surprise, no less than, without a doubt,
        without doubt|question|fail|exception, nothing but, nothing if not, nothing short of,
        nothing less than, none other than, second to none, lack|lacks|lacked nothing, never mind,
        {_CANNOT} help but, can|could not help but, {_CANNOT} believe|wait|thank|praise,
        can|could not believe|wait|thank|praise, {_CANNOT} get|say|do enough, oh no,
        can|could not get|say|do enough, {_CANNOT} agree more, can|could not agree more,
        {_CANNOT} speak highly enough, can|could not speak highly enough,
        never met|seen|known anyone|anybody|someone as|so|this, never say|says|said no,
        there is|was no {"|".join(_COMPARATIVES)}, there's no {"|".join(_COMPARATIVES)},
        no i|i'm|im|he|he's|hes|she|she's|shes|we|we're|they|they're|theyre|you|you're|it|it's
    """),
    last_words=expand("""
        afraid|scared|ashamed|hesitate|hesitates|hesitated|hesitation|forget|forgets|forgot,
        stop|stops|stopped|cease|ceases|ceased|deny|denies|denied|doubt|doubts|doubted|mind,
        surprised|surprising|surprisingly|problem|trouble|shortage|stand|tolerate|tolerates
    """),
    conjunctions=("and",),
    disjunctions=("or", "nor"),
    clause_starts=expand("""
        i|i'm|im|i've|i'll|i'd|he|he's|hes|he'll|he'd|she|she's|shes|she'll|she'd|it's|that's,
        we|we're|we've|we'll|they|they're|theyre|they've|they'll|you're|youre|am|is|are|was|were
    """),
    clause_negators=_CLAUSE_NEGATORS,
    raising_verbs=expand("""
        think|thinks|thought|believe|believes|believed|suppose|reckon|say|consider|considers,
        true|mean that, someone|somebody|person who, what i'd|you'd call, what i|you would call
    """),
    content_negators=_CONTENT_NEGATORS,
    trailing_negators=_TRAILING_NEGATORS,
    concord_negators=(
        *expand("no|none|nobody|nothing|neither|nor|never|hardly|barely|scarcely"),
        *expand("no one|longer, not at all"),
        *_EXPERIENCE_NEGATORS,
    ),
    superlative_negators=(
        *expand(f"{_CANNOT}|never|nobody|nothing|none, no one, can|could not"),
        *_EXPERIENCE_NEGATORS,
        *_WISH_NEGATORS,
    ),
    comparatives=(
        "more",
        *_COMPARATIVES,
        *expand(f"is|are|was|were more|as|{'|'.join(_COMPARATIVES)}"),
    ),
    experience_negators=_EXPERIENCE_NEGATORS,
    degree_words=("so", "such"),
    praising_verbs=expand("recommend|commend|compliment|applaud|rate|stress|emphasize|emphasise"),
    enough=("enough",),
    titles=expand("dr|mr|mrs|ms|prof|st"),
    idioms=expand("""
        give|gives|gave|given|giving up, back|backs|backed|backing down,
        let|lets|letting me|us|you|him|her|them|anyone|people down
    """),
    local=True,
)


@cache
def english_negators() -> tuple[str, ...]:
    phrases = (*_CLAUSE_NEGATORS, *_OTHER_NEGATORS, *_EXPERIENCE_NEGATORS, *_WISH_NEGATORS)
    return (*bundled_lines("negators"), *_CONTENT_NEGATORS, *phrases)


@cache
def scope_of(language: Language | None) -> Scope:
    if language is None:
        return ENGLISH_SCOPE
    names = [field.name for field in fields(Scope) if field.name != "local"]
    lists = {name: tuple(with_plain_spellings(language, language[name])) for name in names}
    lists["concord_negators"] += lists["experience_negators"]
    return Scope(**lists, local=True)


def negators_of(language: Language | None) -> Sequence[str]:
    if language is None:
        return english_negators()
    return with_plain_spellings(language, language.negators())
