"""Telling a yes/no question, which rises at its end, from one that opens with a question word."""

from itertools import dropwhile, pairwise

import regex

from TTS.languages import base_code
from TTS.text.function_words import WORD, FunctionWords, function_words
from TTS.text.punctuation import latin_marks
from TTS.text.reading import Reading
from TTS.text.sentences import CLOSERS

# A yes/no question in Brazil rises and falls on its last stressed syllable, and one in Russian on
# the word that is asked about. A final rise would be foreign to both.
_OTHER_TUNES = ("pt-br", "ru")
_QUESTION_END = regex.compile(r"(?r)\?\W*$")
_INNER_QUESTION = regex.compile(rf"\?[?!]*+{CLOSERS},? ++(?=\w)")
# A question that is quoted, or that Spanish marks, may begin inside its sentence.
_OPENING = regex.compile(r"""(?r)¿|(?<![\w?!.,])["“„«»‘'](?=\w)|« """)
_CLAUSE_END = regex.compile(r"[,;:—–…]|\.\.\.| - |--")
LONGEST_ASIDE = 2  # words, as in "Tell me," or "Now, John,"
_ALSO_CONJUNCTIONS = frozenset(("when", "quand", "quando", "wanneer", "kiedy", "como"))
# These come before a question word without being prepositions: "o que", "de quoi", "of what".
# The last is how the false start of "Wh-what?" is written out.
_BEFORE_QUESTION_WORDS = frozenset(
    "of von van de d di o a just then exactly now oh ok okay well wuh".split()
)


def has_rising_questions(language: str) -> bool:
    name = language.lower().replace("_", "-")
    return bool(function_words(name).question_words) and not name.startswith(_OTHER_TUNES)


def is_yes_no_question(sentence: str, language: str) -> bool:
    """Always false in a language whose yes/no questions are not known to rise."""
    if not (has_rising_questions(language) and (end := _QUESTION_END.search(sentence))):
        return False
    question = sentence[: end.start()]
    is_marked = "¿" in question or latin_marks(end[0]).strip("?!.") != ""
    if is_marked and (opening := _OPENING.search(question)):
        question = question[opening.end() :]
    clauses = [WORD.findall(clause) for clause in _CLAUSE_END.split(question.lower())]
    return not _asks_with_a_question_word([clause for clause in clauses if clause], language)


def questions_apart(sentence: Reading, language: str) -> list[Reading]:
    """Cut after each yes/no question inside a sentence, as in `"Is it?" she asked.`"""
    spoken = sentence.spoken
    ends = [0, *(found.end() for found in _INNER_QUESTION.finditer(spoken))]
    return sentence.cut(b for a, b in pairwise(ends) if is_yes_no_question(spoken[a:b], language))


def words_before_a_question_word(words: FunctionWords) -> frozenset[str]:
    """In "and in which year", they are "and" and "in"."""
    return words.conjunctions | words.prepositions | _BEFORE_QUESTION_WORDS


def lists_all_yes_no_openers(language: str) -> bool:
    """Only then is a clause that has none of them known to be a statement, such as a greeting."""
    return base_code(language) == "en"


def _asks_with_a_question_word(clauses: list[list[str]], language: str) -> bool:
    """The first clause that asks decides. Asides and dependent clauses are passed over."""
    words = function_words(language)
    passed_over, may_have_asked = words_before_a_question_word(words), False
    for index, clause in enumerate(clauses):
        opener = next(dropwhile(passed_over.__contains__, clause), "")
        if opener in words.yes_no_openers:
            return False
        more_follows = any(len(later) > LONGEST_ASIDE for later in clauses[index + 1 :])
        is_dependent = opener in words.subordinators and opener not in words.question_words
        # "When you go, will you call?" opens with a conjunction, and "When will you go?" does not.
        is_dependent |= opener in _ALSO_CONJUNCTIONS and more_follows and len(clause) > 1
        # After a clause that may be the question, only a conjunction shows that another one begins.
        is_dependent |= may_have_asked and clause[0] not in words.conjunctions
        if opener in words.question_words and not is_dependent:
            return True
        is_introduction = clause[0] in words.prepositions or len(clause) <= LONGEST_ASIDE
        if not (is_dependent or is_introduction or lists_all_yes_no_openers(language)):
            may_have_asked = True
    return False
