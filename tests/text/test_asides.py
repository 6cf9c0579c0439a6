"""What is left out of a chat answer, whole or in pieces. Expected readings are model-written."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from TTS.text.arriving import ArrivingText
from TTS.text.aside_blocks import BlockFilter
from TTS.text.asides import without_asides
from TTS.text.left_out import LeftOut
from TTS.text.markup import strip_markdown

ANSWERS = [
    ("<think>\nHm. Is it ```so?\n</think>\n\nIt is.", "It is.", "reasoning"),
    ("Hm. Perhaps.\n</think>\nIt is.", "It is.", "reasoning"),
    ("[THINK]Hm.[/THINK]Yes. <Thinking>And it was cut o", "Yes.", "reasoning"),
    ('<details type="reasoning" done="true">Hm.</details>Yes.', "Yes.", "reasoning"),
    ('Run:\n```py\nx = "```". Y\n```\nThen go.', "Run: | Then go.", "code"),
    ("1. Run:\n   ````md\n   ```\n   ````\n2. Go.", "1. Run: | 2. Go.", "code"),
    ("So:\n~~~sh\nls\n\nls\n~~~\nOr:\n~~~\nls. Go\n~~~\nDone.", "So: | Or: | Done.", "code"),
    ("<style>p {a: b}</style>Hi.<script src='a.js'>go()</script>", "Hi.", "code"),
    ("Done ✅! A 👩🏽‍💻 in 🇫🇷 won😀twice. 1️⃣ Go", "Done! A in won twice. 1 Go", "emoji"),
    ("**✅ Fast** and **good 👍**\n🔥 Cheap ✓\nYes", "Fast and good | Cheap | Yes", "emoji"),
    (r"It is $\pi r^2$, or **\(a_1\)** or $ b^2 $.", "It is, or or.", "formula"),
    ("So\n$$\n\\sum x. Y\n$$\nor\n\\[ a^2 \\]\nthen.", "So | or | then.", "formula"),
    ("So \\begin{align} a &= b. C \\end{align} it is.", "So it is.", "formula"),
    (r"If $x$ is $\frac{1}{2}$, $2x-3 \times y=z$.", "If x is 1/2, 2 x minus 3 × y = z.", None),
    (r"It is $$\boxed{42\text{ km}}$$ or \(5\%\).", "It is 42 km or 5%.", None),
    (
        "The sum.[1] It grew[2][3], fell [4, 5] and [6-8].",
        "The sum. It grew, fell and.",
        "citation",
    ),
    ("As shown [1], [2] and [3]–[5]. So[note 1].", "As shown and. So.", "citation"),
    ("Well done 🎉🎉 You won! 🎉 I 💙 New York", "Well done. You won! I New York", "emoji"),
    ("Yes[^a].【4:0†a. B】 No.² So [1](https://a.org/b).", "Yes. No. So.", "citation"),
    ('<p class="lead">Hello.</p><p>A <b>b</b>ig one</p>', "Hello. | A big one", "tags"),
    ('Hi <break time="2s"/> you<BR>all<img alt="A. B > c" src=a>.', "Hi you all.", "tags"),
    ("<!-- A. B --><x-note>Hi</x-note> <amazon:effect name='a'>you<|im_end|>", "Hi you", "tags"),
    ("<tr><td>a</td><td>b</td></tr><tr><td>c</td></tr>", "a, b | c", "tags"),
    ("Use the <think> tag. It helps.", "Use the tag. It helps.", "tags"),
    (
        "**Stop. Look.** Then *go. Run* to [a. B](https://a.org).",
        "Stop. Look. Then go. Run to a. B.",
        None,
    ),
]
PLAIN = [
    "3 < 5 and 7 > 2, a<b and c>d, <3, List<String>, <your name>.",
    "It is $5 or $10, $5-$10, US$5, 5$ or 6$, $$ here and $$ there, $HOME/$PATH.",
    "Take x[0], a[1], items[2] = 3, f(items[1]), [0, 1], [3, 1] and [sic] in [2020].",
    "The list is [1, 2, 3], and arr[1] is 2. See [4] for more.",
    "Acme™ © 2020, #1, 5 m², C♯, 3 * 4 → 12.",
]


def spoken(text, *, verbatim=False):
    words, warnings = without_asides(text, "en-us", "❤".__eq__, verbatim=verbatim)
    paragraphs = (" ".join(part.split()) for part in strip_markdown(words).split("\n\n"))
    return " | ".join(paragraphs), warnings


def in_pieces(text, size, patience=2000):
    arriving, finished = ArrivingText("en-us", patience, verbatim=False), []
    for start in range(0, len(text), size):
        arriving.add(text[start : start + size])
        finished.append(arriving.take_finished())
    arriving.add("", is_last=True)
    return [*filter(None, finished), arriving.waiting]


@pytest.mark.parametrize(("answer", "words", "kind"), ANSWERS)
def test_the_words_are_spoken_and_the_rest_is_reported(answer, words, kind):
    said, warnings = spoken(answer)
    assert said == words
    assert [warning.split()[2] for warning in warnings] == [kind] * bool(kind)


@pytest.mark.parametrize("text", PLAIN)
def test_what_only_looks_like_an_aside_stays(text):
    assert spoken(text) == (text, [])


def test_inline_code_scene_breaks_and_known_emoji_stay():
    assert spoken("Use `<div>`, `<think>` or `all[1]`.") == ("Use <div>, <think> or all[1].", [])
    assert spoken("One.\n\n~~~\n\nTwo.\n\n~~~\n\nI ❤ it") == ("One. | Two. | I ❤ it", [])


def test_reasoning_without_its_opening_tag_may_hold_code():
    assert spoken("Hm.\n```\nls\n```\nNo.\n</think>\nIt is.")[0] == "It is."


def test_verbatim_keeps_all_but_the_tags():
    said, (warning,) = spoken("<think>Hm.</think> Yes ✅ $a^2$ [1]\n```\nls\n```", verbatim=True)
    assert said == "Hm. Yes ✅ $a^2$ [1] | ls" and "tags (2)" in warning


# What comes before a closing tag that was never opened has been spoken by the time that it arrives.
@pytest.mark.parametrize(("answer", "words", "_"), [row for row in ANSWERS if row[0][:3] != "Hm."])
@pytest.mark.parametrize("size", [1, 7])
def test_an_answer_in_pieces_has_the_same_words(answer, words, _, size):
    heard = " ".join(spoken(part)[0] for part in in_pieces(answer, size))
    assert heard.replace("|", "").split() == words.replace("|", "").split()


@pytest.mark.parametrize(
    "sentence", ["It is so.[1] ", "<p>It is so.</p>", "**It is so.** ", "It costs $5. ", "- Tea\n"]
)
def test_markup_does_not_hold_a_stream_back(sentence):
    assert len(in_pieces(sentence * 5, 3)) == 5


def test_markup_that_never_closes_is_waited_for_only_so_long():
    assert max(map(len, in_pieces("A [ or *so. " + "It goes on. " * 50, 4, patience=100))) < 120


MARKERS = ["<think>", "</think>", "<th", "```", "`", "~~~", "sh", "\n", " ", "a ", '"', "<", "."]


@given(st.lists(st.sampled_from(MARKERS), max_size=25), st.integers(1, 9))
def test_blocks_are_the_same_wherever_the_pieces_are_cut(parts, size):
    text = "<think></think>" + "".join(parts)
    blocks = BlockFilter(LeftOut())
    pieces = [blocks.feed(text[start : start + size]) for start in range(0, len(text), size)]
    whole = BlockFilter(LeftOut()).feed(text, is_last=True)
    assert "".join(pieces) + blocks.feed("", is_last=True) == whole


def test_the_switch_reaches_python_the_commands_and_the_server(trained, cli, tmp_path):
    from serving import serving

    voice, text = trained.voice(), "<think>Hm.</think> Hi [1]"
    plain, kept = voice.speak(text), voice.speak(text, verbatim=True)
    assert (plain.text, kept.text) == ("Hi", "Hm. Hi [1]")
    assert "reasoning (1)" in plain.warnings[0] and "--verbatim" in plain.warnings[0]

    given = ["--model_path", trained.path, "--text"]
    command = ["synthesize", "--out_path", out := tmp_path / "a.wav", *given]
    assert "--verbatim" in cli(*command, "<think>Hm.", status=2).err
    cli(*command, text, "--verbatim")
    assert out.read_bytes() == kept.wav_bytes()
    assert "citation (1)" in json.loads(cli("text", *given, text, "--json").out)["left_out"][1]

    with serving({"mine": voice}) as server:
        usual = server.tts(text=text)
        assert "reasoning" in usual.headers["X-TTS-Warnings"]
        assert usual.body == server.tts(text="Hi").body
        asked = server.tts(text=text, verbatim=True, stream=True)
        body = json.dumps({"input": text, "verbatim": True, "response_format": "wav"})
        assert server.call("POST", "/v1/audio/speech", body).body == asked.body != usual.body
