"""The forms of words in a language that has a folder of rules: which word is a form of which.

The words of the language's table are its *headwords*. Every other form has one parent, so the forms
make a forest: `honradisimas` → `honradísimas` → `honradísima` → `honrada` → `honrado` → `honrar`.
A form counts as its nearest ancestor that is listed, in a lexicon or among the targets.

simplemma's table has one lemma for a form, and gives `honrada` to the verb. So the rules come
first, and a form goes to the first of these that claims it:

1. A headword or a function word is itself, and `irregular` forms are as listed.
2. The plural or the feminine of a headword, unless the table has it as a verb's form (`trabaja`).
3. The table.
4. Regular forms of verbs, clitics, superlatives and diminutives, where they make no other word.
5. A spelling without some accents, where that makes no other word, and is of only one headword.

The forest takes seconds to grow, and is cached. It is stored in preorder, so that the forms of a
word are the run of nodes that follows it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import product
from sys import intern
from typing import NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.lexicon import languages as marks
from scm_spacy.lexicon.languages import UNSCORED, Language
from scm_spacy.matching.characters import cached_arrays
from scm_spacy.matching.terms import read_terms

#: How a form comes from its parent. A phrase's words take only some of these.
_HEADWORD, ACCENT, AGREEMENT, CONJUGATION, _DERIVATION = range(5)
#: A noun may end as an infinitive does, but has fewer forms than this.
_FEWEST_VERB_FORMS = 8
#: Shorter words have no diminutives worth the false ones, and more accents make too many spellings.
_SHORTEST_DERIVED, _MOST_ACCENTS = 4, 4
#: The cosine above which the ratings of two words lean the same way.
_ALIKE = 0.75
#: The last vowel group of a stem that a consonant follows. Its strong vowel takes the stress.
_LAST_SYLLABLE = re.compile(r"(?:[aeo][iu]?|[iu])(?=[^aeiou]+[iu]?$)")


class Forest(NamedTuple):
    """Node `i` is spelt `text[bounds[i]:bounds[i + 1]]`, and its forms are `i + 1` to `ends[i]`."""

    text: Array
    bounds: Array
    keys: Array
    ends: Array
    steps: Array
    #: The nodes of the verbs, and all the nodes in the order of their keys.
    verbs: Array
    order: Array

    def find(self, keys: Array) -> Array:
        """The node of each key, or −1."""
        nodes = self.order[np.searchsorted(self.keys, keys, sorter=self.order) % len(self.keys)]
        return np.where(self.keys[nodes] == keys, nodes, -1)

    def word(self, node: int) -> str:
        return self.text[self.bounds[node] : self.bounds[node + 1] - 1].tobytes().decode()

    def with_accents(self, node: int) -> int:
        """The node itself, or its parent if it only lacks accents."""
        while self.steps[node] == ACCENT:
            node = self.parent(node)
        return node

    def parent(self, node: int) -> int:
        """The node that a form comes from."""
        parent = node - 1
        while self.ends[parent] <= node:
            parent -= 1
        return parent

    def forms(self, node: int, steps: Iterable[int]) -> list[str]:
        """A word, and the forms that come from it by these steps alone."""
        found, end, node = [self.word(node)], self.ends[node], node + 1
        while node < end:
            if self.steps[node] in steps:
                found.append(self.word(node))
                node += 1
            else:
                node = self.ends[node]
        return found


class _Endings:
    """The endings of `rules.txt`. Of each class, those with the longest ending that fits apply."""

    def __init__(self, language: Language) -> None:
        self._endings: dict[str, dict[str, list[str]]] = {}
        kinds = ("feminine", "plural", "superlative", "diminutive", "conjugation", "same_verb")
        for kind in (*kinds, "clitic", "imperative"):
            endings = self._endings[kind] = {}
            for old, new in _pairs(language, kind):
                endings.setdefault(old.removeprefix("-"), []).append(new.removeprefix("-"))
        self._longest = {k: max(map(len, x), default=0) for k, x in self._endings.items()}
        self._unstressed = str.maketrans(dict(_pairs(language, "unstressed")))
        self._stressed = {plain: vowel for vowel, plain in _pairs(language, "unstressed")}
        self._ligatures = dict(_pairs(language, "ligature"))
        self._mistyped = dict(_pairs(language, "mistyped"))
        self.infinitives, self.participles = (
            tuple(ending.removeprefix("-") for ending in language[kind])
            for kind in ("infinitive", "participle")
        )

    def apply(self, kind: str, word: str) -> list[str]:
        endings = self._endings[kind]
        for cut in range(max(len(word) - self._longest[kind], 1), len(word) + 1):
            new = endings.get(word[cut:])
            if new:
                stem = self._with_stress(word[:cut]) if kind == "imperative" else word[:cut]
                return [stem + ending for ending in new if ending != word[cut:]]
        return []

    def genders(self, word: str) -> list[str]:
        return [word, *self.apply("feminine", word)]

    def agreeing(self, word: str) -> list[str]:
        return [form for one in self.genders(word) for form in (one, *self.apply("plural", one))]

    def derived(self, word: str) -> list[str]:
        """The superlatives and diminutives, whose endings take the stress."""
        stem = word.translate(self._unstressed)
        small = self.apply("diminutive", stem) if len(word) >= _SHORTEST_DERIVED else []
        return self.superlatives(word) + small

    def superlatives(self, word: str) -> list[str]:
        if len(word) < _SHORTEST_DERIVED - 1:
            return []
        return self.apply("superlative", word.translate(self._unstressed))

    def plain(self, word: str) -> list[str]:
        """The spellings that lack some or all of the accents, or have the wrong ones."""
        if word.isascii():
            return []
        spellings, start, accents = [""], 0, 0
        for i, letter in enumerate(word):
            if letter > "z":
                bare, run = self._ligatures.get(letter) or _bare(letter), word[start:i]
                typed = bare, *self._mistyped.get(letter, "")
                letters = (letter, *typed) if accents < _MOST_ACCENTS else (letter,)
                spellings = [before + run + x for x in letters for before in spellings]
                start, accents = i + 1, accents + 1
        return [x + word[start:] for x in spellings[1:] if x != spellings[0]]

    def _with_stress(self, stem: str) -> str:
        """Where a language writes it, the stress that a clitic would move: `mata`, `mátalos`."""
        found = _LAST_SYLLABLE.search(stem) if self._stressed and stem.isascii() else None
        if not found:
            return stem
        at = found.start()
        return stem[:at] + self._stressed.get(stem[at], stem[at]) + stem[at + 1 :]


endings_of = cache(_Endings)


@cache
def _bare(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]


def _pairs(language: Language, kind: str) -> Iterator[tuple[str, str]]:
    for entry in language[kind]:
        first, *others = entry.split()
        of_letters = kind in ("unstressed", "ligature", "mistyped")
        if len(others) != 1 or (of_letters and len(first) > 1):
            raise ScmError(f"{language.folder}: {entry!r} in {kind} must be a pair, as `-o -os`.")
        yield first, others[0]


@lru_cache(maxsize=3)
def forest_of(language: Language) -> Forest:
    name = f"forms-{language.code}-{language.digest}-{version('simplemma')}"
    return Forest(**cached_arrays(name, lambda: _Grower(language).forest()._asdict()))


class _Grower:
    """Gives each form its parent, in the order of the module's docstring."""

    def __init__(self, language: Language) -> None:
        self.language, self.rules = language, endings_of(language)
        self.table, self.names = _lemma_table(language.code)
        self.marks = {
            word: mark
            for word, mark in language.marks.items()
            if word.isalpha() and mark != marks.INFLECTION
        }
        for word in filter(str.isalpha, (*language["stop_words"], *language.negators())):
            self.marks.setdefault(word, marks.FUNCTION)
        self.marks |= dict.fromkeys(language["uninflected"], marks.NO_WORD)
        # `poder` is rated as a noun, so its tenses must be function words of their own.
        auxiliaries = set(language["auxiliaries"])
        irregular = {form for _, form in _pairs(language, "irregular")}
        for form, lemma in self.table.items():
            if lemma in auxiliaries and form not in irregular:
                self.marks.setdefault(form, marks.FUNCTION)
        #: Each form's parent, and the step from there. A headword may have one too.
        self.parents: dict[str, tuple[str, int]] = {}
        self.verb_forms: dict[str, list[str]] = defaultdict(list)
        for form, lemma in self.table.items():
            if self._has_forms(lemma) and lemma.endswith(self.rules.infinitives):
                self.verb_forms[lemma].append(form)
        self.verbs = {x for x, own in self.verb_forms.items() if len(own) >= _FEWEST_VERB_FORMS}
        self._ratings = dict(zip(language.lexicon.terms, language.lexicon.values, strict=True))
        participles = [f"-{ending}" for ending in self.rules.participles]
        self._participles = tuple(x[1:] for one in participles for x in self.rules.genders(one))
        closed = (marks.FUNCTION, marks.NO_WORD)
        self.inflecting = [word for word, mark in self.marks.items() if mark not in closed]

    def forest(self) -> Forest:
        for lemma, form in _pairs(self.language, "irregular"):
            self.marks.setdefault(lemma, marks.NO_WORD)
            self.parents[form] = lemma, CONJUGATION if lemma in self.verbs else AGREEMENT
        for form, origin in list(self.parents.items()):  # `malas` comes from `mala`.
            for plural in self.rules.apply("plural", form):
                if self.parents.get(plural) == origin and origin[1] == AGREEMENT:
                    self.parents[plural] = form, AGREEMENT
        nominal = [word for word in self.inflecting if word not in self.verbs]
        feminines = self._agree(nominal)
        self._follow_table()
        self._conjugate()
        # The shorter word comes first: `enfermerita` is of `enfermera`, and not of `enfermería`.
        for word in sorted((*nominal, *feminines), key=len):
            superlatives = self.rules.superlatives(word)
            for form in self.rules.derived(word):
                # The table has some superlatives as lemmas, but they are no other words.
                claim = self._claim if form in superlatives else self._claim_new
                if self._is_alike(form, word):
                    self.parents.setdefault(form, (word, _DERIVATION))
                elif claim(form, word, _DERIVATION):
                    for plural in self.rules.apply("plural", form):
                        claim(plural, form, AGREEMENT)
        self._forgive_accents()
        return self._in_preorder()

    def _has_forms(self, word: str) -> bool:
        return self.marks.get(word, marks.NO_WORD) != marks.NO_WORD

    def _is_alike(self, form: str, word: str) -> bool:
        """Whether a headword is marked or rated as `word` is: `amiguito`, but not `bolsillo`."""
        if form not in self.marks:
            return False
        headword = word if word in self.marks else self.parents[word][0]
        if self.marks[form] in UNSCORED:
            return self.marks[form] == self.marks.get(headword)
        first, second = self._ratings.get(form), self._ratings.get(headword)
        if first is None or second is None:
            return False
        return bool(first @ second > _ALIKE * np.linalg.norm(first) * np.linalg.norm(second))

    def _claim(self, form: str, parent: str, step: int) -> bool:
        free = form not in self.parents and form not in self.marks
        if free:
            self.parents[form] = parent, step
        return free

    def _claim_new(self, form: str, parent: str, step: int) -> bool:
        """Claim a form unless it is another word."""
        return form not in self.table and form not in self.names and self._claim(form, parent, step)

    def _claim_for_verb(self, form: str, verb: str, step: int) -> bool:
        """The table has many a verb's form as a lemma, but no rater took that for a word."""
        is_free = self.table.get(form, form) == form and len(form) >= _SHORTEST_DERIVED
        return (
            is_free
            and (form in self.table or form not in self.names)
            and self._claim(form, verb, step)
        )

    def _agree(self, words: list[str]) -> list[str]:
        """Claim plurals and feminines, and return the feminines."""
        feminines = [form for form, (_, step) in self.parents.items() if step == AGREEMENT]
        # Where two headwords have the same form, the table decides, and then a rule's first ending.
        for endings, kind in product((0, 1, None), ("plural", "feminine")):
            for word in words:
                for form in self.rules.apply(kind, word)[: endings or None]:
                    fits = endings != 0 or self.table.get(form) == word
                    claimed = fits and self._may_have(word, form)
                    if claimed and self._claim(form, word, AGREEMENT) and kind == "feminine":
                        feminines.append(form)
        also_feminine = set(self.language["also_feminine"])
        for word in words:
            for form in self.rules.apply("feminine", word):
                # `hija` is a headword and a form of `hijo`, but `casa` is no form of `caso`.
                mark = self.marks.get(form)
                if form in also_feminine or (mark == self.marks[word] and mark in UNSCORED):
                    self.parents.setdefault(form, (word, AGREEMENT))
        for form in feminines:
            for plural in self.rules.apply("plural", form):
                if self._may_have(self.parents[form][0], plural):
                    self._claim(plural, form, AGREEMENT)
        return feminines

    def _may_have(self, word: str, form: str) -> bool:
        """A verb keeps its forms, but for those of a participle or of an unscored word."""
        lemma = self.table.get(form)
        if lemma is None or lemma not in self.verbs or self.marks.get(word) in UNSCORED:
            return True
        # `aiuto` only looks like a participle, since `aiuta` is its verb's stem and a vowel.
        is_finite = len(form) < len(lemma) and lemma.startswith(form[:-1])
        return word.endswith(self._participles) and not is_finite

    def _follow_table(self) -> None:
        # A lemma may itself be a form, as `aimé` is in `aimée` → `aimé` → `aimer`.
        waiting = [x for x in self.table.items() if x[0] not in self.parents and x[0] != x[1]]
        for _ in range(3):
            later = []
            for form, lemma in waiting:
                if lemma in self.verbs:
                    is_participle = form.endswith(self.rules.participles)
                    if form not in self.marks or (is_participle and not self.marks[form]):
                        self.parents[form] = lemma, CONJUGATION
                elif lemma in self.parents or self._has_forms(lemma):
                    self._claim(form, lemma, AGREEMENT)
                else:
                    later.append((form, lemma))
            waiting = later

    def _conjugate(self) -> None:
        rules = self.rules
        for verb in self.inflecting:
            # The table lacks slang, but it has the plural of a noun that ends as a verb does.
            if verb in self.verbs or len(self.verb_forms.get(verb, ())) < 2:
                for form in rules.apply("conjugation", verb):
                    claim = self._claim_for_verb if verb in self.verbs else self._claim_new
                    if claim(form, verb, CONJUGATION):
                        self.verb_forms[verb].append(form)
        for verb, forms in self.verb_forms.items():
            if len(forms) < _FEWEST_VERB_FORMS:
                continue
            self.verbs.add(verb)
            for form in forms:
                for other in rules.apply("same_verb", form):
                    self._claim_for_verb(other, verb, CONJUGATION)
            for form in dict.fromkeys([verb, *forms]):
                is_short = _SHORTEST_DERIVED <= len(form) <= len(verb) + 1
                for other in rules.apply("clitic", form):
                    self._claim_for_verb(other, verb, _DERIVATION)
                for other in rules.apply("imperative", form) if is_short else ():
                    self._claim_new(other, verb, _DERIVATION)

    def _forgive_accents(self) -> None:
        """A function word comes first, and a verb's form last. A tie goes to neither."""
        best: dict[str, tuple[int, str, str | None]] = {}
        accented = [form for form in (*self.marks, *self.parents) if not form.isascii()]
        for form in accented:
            headword, rank = form, 1
            while headword not in self.marks:
                headword = self.parents[headword][0]
            if self.marks[headword] == marks.FUNCTION:
                rank = 0 if form == headword else 2
            elif self.marks[headword] == marks.NO_WORD or headword in self.verbs:
                rank = 3 - (form == headword)
            elif form != headword and self.parents[form][1] == _DERIVATION:
                rank = 4
            for plain in self.rules.plain(form):
                known = best.get(plain)
                if known is None or rank < known[0]:
                    best[plain] = rank, headword, form
                elif rank == known[0] and headword != known[1]:
                    best[plain] = rank, known[1], None
        for plain, (_, _, parent) in best.items():
            if parent and plain not in self.table:
                self._claim(plain, parent, ACCENT)
        # `oeuvre` is no other word than `œuvre`, whatever the table makes of it.
        ligatures = str.maketrans(dict(_pairs(self.language, "ligature")))
        typed = [(word.translate(ligatures), word) for word in accented] if ligatures else []
        listed = filter(set(accented).__contains__, self.language["unaccented"])
        typed += [(plain, word) for word in listed for plain in self.rules.plain(word)]
        for plain, word in typed:
            if plain != word and plain not in self.marks:
                self.parents[plain] = word, ACCENT

    def _in_preorder(self) -> Forest:
        children: dict[str, list[str]] = defaultdict(list)
        for form, (parent, _) in self.parents.items():
            children[parent].append(form)
        words: list[str] = []
        ends: list[int] = []

        def visit(word: str) -> None:
            node = len(words)
            words.append(word)
            ends.append(0)
            for child in children.get(word, ()):
                visit(child)
            ends[node] = len(words)

        for word in self.marks:
            if word not in self.parents:
                visit(word)
        text = np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)
        bounds = np.concatenate([[0], np.flatnonzero(text == ord("\n")) + 1]).astype(np.int32)
        keys = read_terms(words, self.language["elisions"]).keys
        steps = np.array([self.parents.get(x, ("", _HEADWORD))[1] for x in words], np.uint8)
        verbs = np.array([node for node, word in enumerate(words) if word in self.verbs], np.int64)
        return Forest(text, bounds, keys, np.array(ends, np.int32), steps, verbs, keys.argsort())


def _lemma_table(code: str) -> tuple[dict[str, str], set[str]]:
    """simplemma's lemma of each form, if it has the language; and its names, in lower case."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    try:
        pairs = DefaultDictionaryFactory().get_dictionary(code).items()
    except ValueError:
        return {}, set()
    table, names = {}, set()
    for form, lemma in pairs:
        if not form.islower():
            names.add(form.lower())
        elif form.isalpha():
            table[form] = intern(lemma)
    return table, names
