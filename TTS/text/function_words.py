"""The small words that show where a phrase begins, and what kind of question is being asked."""

from typing import NamedTuple

import regex

from TTS.languages import base_code

WORD = regex.compile(r"[\p{Letter}\p{Mark}]+")  # so "what's" and "qu'est-ce" are several


class FunctionWords(NamedTuple):
    """All are in lower case. A reader does not pause after any of the first four kinds."""

    conjunctions: frozenset[str] = frozenset()  # these join clauses of equal rank
    subordinators: frozenset[str] = frozenset()  # these open a dependent or relative clause
    prepositions: frozenset[str] = frozenset()  # these open a phrase
    # Articles, possessives, auxiliaries and subject pronouns, and prepositions such as "of",
    # which open no phrase of their own.
    leaning: frozenset[str] = frozenset()
    question_words: frozenset[str] = frozenset()
    yes_no_openers: frozenset[str] = frozenset()  # as in "Do you know, who" or "Weißt du, wer"

    def leans_on_the_next(self, word: str) -> bool:
        kinds = (self.conjunctions, self.subordinators, self.prepositions, self.leaning)
        return any(word in kind for kind in kinds)


def _listed(**kinds: str) -> FunctionWords:
    return FunctionWords(**{name: frozenset(words.split()) for name, words in kinds.items()})


_BY_LANGUAGE = {
    "en": _listed(
        conjunctions="and but or nor so yet",
        subordinators="that which who whom whose when whenever while whilst where whereas because "
        "if unless until although though since whether once before after as",
        prepositions="about above across against along amid among amongst around at behind below "
        "beneath beside besides between beyond by concerning despite during except for from in "
        "including inside into like near on onto outside over past regarding through throughout "
        "till to toward towards under underneath unlike upon via with within without",
        leaning="a an the of off per than my your his her its our their this these those each "
        "every some any no such very i we he she they am is are was were be been has have had "
        "will would shall should can could may might must not mister misess doctor",
        question_words="who whom whose what which when where why how whence wherefore",
        yes_no_openers="am is are was were do does did has have had will would shall should can "
        "could may might must isn aren wasn weren don doesn didn hasn haven won wouldn couldn",
    ),
    "de": _listed(
        conjunctions="und aber oder sondern denn doch sowie",
        subordinators="dass daß weil wenn falls als ob obwohl während bevor nachdem damit sobald "
        "solange indem da welche welcher welches wobei",
        prepositions="ab am an ans auf aufs aus außer bei beim bis durch für gegen hinter im in "
        "ins mit nach neben ohne seit trotz über um unter vor wegen zu zum zur zwischen",
        leaning="der die das den dem des ein eine einen einem einer eines kein keine keinen mein "
        "meine meinen meinem seine seinen seinem seiner ihre ihren ihrem ihrer unser unsere diese "
        "dieser dieses diesen diesem von vom sehr",
        question_words="wer wen wem wessen was wann wo warum wieso weshalb weswegen wie wieviel "
        "wieviele welche welcher welches welchen welchem wohin woher womit wofür wozu worum "
        "worüber worauf woran worin woraus wodurch wovon wovor wonach wobei wogegen inwiefern",
        yes_no_openers="weißt weisst weiß weiss wisst wissen wusstest wussten verstehst verstehen",
    ),
    "fr": _listed(
        conjunctions="et mais ou donc car ni puis alors",
        subordinators="que qui dont où quand lorsque si parce puisque comme tandis quoique",
        prepositions="à au aux après avant avec chez contre dans depuis derrière devant en entre "
        "malgré par parmi pendant pour sans selon sous sur vers",
        leaning="le la les un une des du de d l ce cet cette ces mon ma mes ton ta tes son sa ses "
        "notre nos votre vos leur leurs je tu il ils on ne se très",
        question_words="qui que qu quoi quand où pourquoi comment combien quel quelle quels "
        "quelles lequel laquelle lesquels lesquelles auquel duquel",
    ),
    "es": _listed(
        conjunctions="y e o u pero sino ni pues",
        subordinators="que quien cuyo cuya donde cuando porque aunque si mientras como",
        prepositions="a al ante bajo con contra desde durante en entre hacia hasta mediante para "
        "por según sin sobre tras",
        leaning="el la los las lo un una unos unas de del mi mis tu tus su sus nuestro nuestra "
        "este esta estos estas ese esa se me te no muy",
        question_words="qué quién quiénes cuál cuáles cuándo dónde adónde cómo cuánto cuánta "
        "cuántos cuántas",
    ),
    "it": _listed(
        conjunctions="e ed o ma però oppure né quindi allora",
        subordinators="che cui dove quando perché se mentre sebbene poiché benché come",
        prepositions="a ad al allo alla ai agli alle con contro da dal dallo dalla dai dagli dalle "
        "dopo durante fra in nel nello nella nei negli nelle per senza sopra sotto su sul sullo "
        "sulla sui sugli sulle tra verso",
        leaning="il lo la i gli le un uno una di del dello della dei degli delle mio mia tuo tua "
        "suo sua nostro nostra questo questa quel quella si non molto",
        question_words="chi che cosa cos quale quali qual quando dove dov perché come com quanto "
        "quanta quanti quante",
    ),
    "nl": _listed(
        conjunctions="en maar of want dus noch",
        subordinators="dat die omdat als toen terwijl hoewel zodat voordat nadat wanneer waar "
        "waarbij tenzij zodra",
        prepositions="aan achter bij binnen boven buiten door in met na naar naast om onder op "
        "over sinds tegen tijdens tot tussen uit volgens voor zonder",
        leaning="de het een van te mijn jouw uw onze hun deze dit geen zeer",
        question_words="wie wiens wat welk welke wanneer waar waarom hoe hoeveel hoelang hoezo "
        "waarheen waarvoor waarmee waarover waarop waarin waarvan waardoor",
    ),
    "pt": _listed(
        conjunctions="e mas ou nem porém pois então",
        subordinators="que quem cujo cuja onde quando porque embora se enquanto como",
        prepositions="ao aos à às após até com contra desde durante em entre na nas no nos num "
        "numa para pela pelas pelo pelos por sem sob sobre",
        leaning="o a os as um uma uns umas de do da dos das meu minha teu tua seu sua nosso nossa "
        "este esta esse essa não muito",
        question_words="que quê quem qual quais quando onde aonde donde como porque porquê quanto "
        "quanta quantos quantas cadê",
    ),
    "pl": _listed(
        conjunctions="i a ale lub albo oraz ani lecz więc",
        subordinators="że żeby aby bo ponieważ gdy kiedy jeśli jeżeli który która które którzy "
        "gdzie choć chociaż zanim",
        prepositions="bez dla do ku między na nad o od po pod podczas przed przez przy u w we "
        "według wśród z za ze",
        leaning="nie ten ta te mój moja moje twój twoja nasz nasza bardzo",
        question_words="kto kogo komu kim co czego czemu czym gdzie dokąd skąd którędy kiedy "
        "odkąd dlaczego jak jaki jaka jakie jacy jaką jakiego jakim jakiej jakich który która "
        "które którzy którą którego którym której których ile ilu czyj czyja czyje",
        yes_no_openers="czy wiesz wiecie pamiętasz",
    ),
    "ru": _listed(
        conjunctions="и а но или либо однако",
        subordinators="что чтобы если когда пока хотя потому который которая которое которые где",
        prepositions="без в во для до за из к ко между на над о об около от перед по под после при "
        "про с со у через",
        leaning="не ни мой моя мои твой твоя наш наша этот эта эти очень",
    ),
}


def function_words(language: str) -> FunctionWords:
    """A language without rules of its own has none."""
    return _BY_LANGUAGE.get(base_code(language), FunctionWords())
