"""From a file to its paragraphs, headings and chapters. The expected blocks are model-written."""

import struct
import textwrap

import pytest
from books import page, write_epub

from TTS import TTSError
from TTS.documents.opening import open_document, parse_document

FIRST = (
    "It was late in the autumn when we came to the house by the river and asked there for Mr. "
    "Smith. Nobody answered. We waited at the gate until the lamps were lit in Water Street."
)
SECOND = (
    '"Is he ever at home?" asked Anna, who had walked all the way from the station in the rain.'
)
STORY = ["[Chapter 1]", FIRST, SECOND, "*", SECOND, "[CHAPTER II: The Gate]", FIRST]


def outline(document):
    """A chapter's title in brackets, other headings after a hash, and a star for a scene break."""
    marks = {"paragraph": "", "heading": "# ", "code": "code: ", "break": "*"}
    return [
        f"[{block.chapter}]" if block.chapter else marks[block.kind] + block.text.strip()
        for block in document.blocks
    ]


def read(text, name="a.txt", encoding="utf-8"):
    return outline(parse_document(text.encode(encoding), name, "en-us"))


def story(width, between="\n\n", indent=""):
    first, second = (textwrap.fill(text, width, initial_indent=indent) for text in (FIRST, SECOND))
    parts = ["Chapter 1", first, second, "   * * *", second, "CHAPTER II.\nThe Gate", first]
    return between.join(parts)


@pytest.mark.parametrize("width", [*range(32, 100, 7), 1000])
@pytest.mark.parametrize(
    "save",
    [
        story,
        lambda width: story(width, "\n", indent="    "),
        lambda width: story(width, "\n \n\n").replace("\n", "  \r\n"),
        lambda width: textwrap.indent(story(width), "\t"),
    ],
    ids=["blank lines", "indents", "windows", "all indented"],
)
def test_a_text_is_the_same_however_it_is_wrapped(save, width):
    assert read(save(width)) == STORY


def test_lines_may_be_paragraphs_or_double_spaced_and_the_text_need_not_be_utf_8():
    assert read(story(1000, "\n")) == STORY
    assert read(story(40).replace("\n", "\n\n")) == STORY
    assert read(story(60), encoding="utf-16") == STORY
    assert read("Un café, s’il vous plaît.", encoding="cp1252") == ["Un café, s’il vous plaît."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "An extra-\nordinary, well-\nknown well-known man.",
            ["An extraordinary, well-known well-known man."],
        ),
        (
            "The sentence runs on to the very end of\n\n\fthe page.",
            ["The sentence runs on to the very end of the page."],
        ),
        (
            "All of this is told at greater length in\nChapter 3. It is long.",
            ["All of this is told at greater length in Chapter 3. It is long."],
        ),
        ("Part of it.\n\nBook now!\n\nI.\n\nYes.", ["Part of it.", "Book now!", "[I.]", "Yes."]),
        ("Buy:\n- milk\n- eggs\n\nThanks", ["Buy:", "- milk", "- eggs", "Thanks"]),
        (
            "One\n===\nA.\n\nAside\n-----\nB.\n---\nTwo\n===\nD.",
            ["[One]", "A.", "# Aside", "B.", "*", "[Two]", "D."],
        ),
        (
            "The Storm\n\nA.\n\n#\n\nB.\n\nTHE CALM.\n\nD.",
            ["[The Storm]", "A.", "*", "B.", "[THE CALM.]", "D."],
        ),
        (
            "Chapter 1\nChapter 2\n\nChapter 1\n\nA.\n\nChapter 2\n\nB.",
            ["Chapter 1", "Chapter 2", "[Chapter 1]", "A.", "[Chapter 2]", "B."],
        ),
        (
            "Erstes Kapitel\nA.\nГлава 2. Дом\nБ.",
            ["[Erstes Kapitel]", "A.", "[Глава 2. Дом]", "Б."],
        ),
    ],
)
def test_plain_text(text, expected):
    assert read(text) == expected


def test_markdown_has_its_blocks_and_their_lines():
    text = """---
title: "My Book"
---
# My Book

## The *first*

See [the map][m] and
[the rest].

3. Three
   - inner

<!-- not

this -->

```
# no heading
```

---

### Aside

    An indented letter, which is to be read.

Second
------

| a | b |
|---|---|
| 1 | 2 |

[m]: https://example.com
"""
    document = parse_document(text.encode(), "a.md", "en-us", verbatim=True)
    assert document.title == "My Book"
    assert outline(document) == [
        *("[My Book]", "[The first]", "See [the map](#) and [the rest].", "3. Three", "- inner"),
        *("code: # no heading", "*", "# Aside", "An indented letter, which is to be read."),
        *("[Second]", "a, b", "1, 2"),
    ]
    assert [block.place for block in document.blocks[1:4]] == ["a.md:6", "a.md:8", "a.md:11"]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize("opening", ["<think>", ""], ids=["closed", "opened in the prompt"])
def test_reasoning_of_several_paragraphs_is_left_out_and_lines_keep_their_numbers(
    name, opening, caplog
):
    text = f"{opening}\nHm.\n\n# Plan\n\nSo.\n</think>\n\nThe <think> tag is gone."
    (block,) = parse_document(text.encode(), name, "en-us").blocks
    assert (block.text, block.place) == ("The <think> tag is gone.", f"{name}:9")
    assert f"{name}: Not spoken: reasoning (1)" in caplog.text


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_emoji_stand_for_bullets(name):
    items = ["✅ It starts in under a second", "⚠️ It needs a little memory"]
    assert read("\n".join(items), name) == items


def test_a_footnote_of_one_word_is_kept():
    assert read("Yes.[^1]\n\n[^1]: Indeed.", "a.md") == ["Yes.[^1]", "[^1] Indeed."]


def test_a_listing_goes_whole_whatever_it_holds(caplog):
    assert read("````\n```\n<think>\n```\n````\n\nYes.", "a.md") == ["code: ", "Yes."]
    assert "code (1)" in caplog.text and "reasoning" not in caplog.text


def test_the_headings_of_parts_do_not_hide_their_chapters():
    text = "# One\n## A\nx\n### a\nx\n## B\nx\n# Two\n## C\nx"
    titles = [line for line in read(text, "a.md") if line != "x"]
    assert titles == ["[One]", "[A]", "# a", "[B]", "[Two]", "[C]"]


def test_a_page_is_read_as_a_person_would():
    body = """<h1>Chapter 1<br/><span>The Gate</span></h1>
<p><img alt="O" src="o.png"/>nce<sup><a href="n.xhtml#n1">1</a></sup> up<i>on</i>
a<span epub:type="pagebreak">12</span>&nbsp;time &amp; <ruby>tide<rt>taid</rt></ruby>.</p>
<p hidden="">No.</p><p class="orn">❦</p><img src="map.png" alt="A map"/>
<div>A line,<br/>and its end.<br/>Another.</div><hr/>
<ol start="4"><li><p>Four</p></li><li>Five</li></ol>
<table><tr><td>a </td><td></td><td>b</td></tr></table><pre>x = f(1)</pre>Loose <b>end"""
    document = parse_document(page(body).encode(), "a.xhtml", "en-us", verbatim=True)
    assert outline(document) == [
        *("[Chapter 1: The Gate]", "Once upon a time & tide.", "*", "A line, and its end."),
        *("Another.", "*", "4. Four", "5. Five", "a, b", "code: x = f(1)", "Loose end"),
    ]
    assert document.blocks[1].place == "a.xhtml:6"
    assert document.left_out == {
        "note mark": 1,
        "page number": 1,
        "hidden passage": 1,
        "picture": 1,
    }


PAGES = {
    "z first.xhtml": "<h1>One</h1><p>A.</p>",
    "a.xhtml": '<p>B.</p><div id="two"><h1>Two</h1></div><p>C.</p>',
}


def test_an_epub_is_read_in_the_spines_order_with_the_chapters_of_its_contents(tmp_path):
    contents = [("First", "z%20first.xhtml"), ("Second", "a.xhtml#two")]
    document = open_document(write_epub(tmp_path / "a.epub", PAGES, contents), "en-us")
    assert outline(document) == ["[First]", "A.", "B.", "[Second]", "C."]
    assert (document.title, document.author) == ("Café Tales", "A. Writer")
    assert document.blocks[-1].place.endswith("a.epub, OPS/text/a.xhtml:5")


def test_without_contents_chapters_follow_the_headings_or_else_the_pages(tmp_path, caplog):
    headed = write_epub(tmp_path / "no-ending", PAGES)
    assert outline(open_document(headed, "en-us")) == ["[One]", "A.", "B.", "[Two]", "C."]
    bare = write_epub(tmp_path / "a.epub", {"a": "<p>A.</p><p>B.</p>", "b": "C."}, language="de")
    assert outline(open_document(bare, "en-us")) == ["[A.]", "B.", "[C.]"]
    assert "gives its language as 'de'" in caplog.text


def encrypting(name):
    reference = f'<CipherData><CipherReference URI="OPS/{name}"/></CipherData>'
    listing = f"<encryption><EncryptedData>{reference}</EncryptedData></encryption>"
    return {"META-INF/encryption.xml": listing}


def test_scrambled_fonts_and_a_file_of_rights_are_no_drm(tmp_path):
    files = encrypting("serif.otf") | {"META-INF/rights.xml": "<rights/>"}
    path = write_epub(tmp_path / "a.epub", PAGES, files=files)
    assert len(open_document(path, "en-us").blocks) == 5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (encrypting("text/a.xhtml"), "protected by DRM"),
        ({"rights.xml": "<kdrm/>", "OPS/text/a.xhtml": b"\x93\x1f\xc4"}, "protected by DRM"),
        ({"OPS/text/a.xhtml": None}, "lacks its page 'OPS/text/a.xhtml'"),
        ({"META-INF/container.xml": None}, "cannot be read as an EPUB"),
        ({"OPS/text/a.xhtml": " " * 2**21}, "unpacks to 2.0 MB, and the limit is 1 MB"),
        ({f"OPS/text/{name}": " " * 2**19 + "A." for name in PAGES}, "The pages of"),
        ({"a.png": " " * 2**22}, "unpacks to 4.0 MB, and the limit is 3 MB"),
        ({f"OPS/text/{name}": '<img src="a.png"/>' for name in PAGES}, "only 2 pictures"),
    ],
    ids=["drm", "kobo", "page", "container", "large page", "large pages", "large", "scans"],
)
def test_an_epub_that_cannot_be_read_whole_is_refused(tmp_path, monkeypatch, files, message):
    monkeypatch.setattr("TTS.documents.epub.MAX_PAGE_BYTES", 2**20)
    monkeypatch.setattr("TTS.documents.epub.MAX_UNPACKED_BYTES", 3 * 2**20)
    with pytest.raises(TTSError, match=message):
        open_document(write_epub(tmp_path / "a.epub", PAGES, files=files), "en-us")


def test_a_deeply_nested_page_is_read_whole_or_refused(tmp_path):
    """Newer releases of libxml2 limit the depth, and lxml's wheel for Windows has an older one."""
    files = {"OPS/text/a.xhtml": "<div>" * 3000 + "The bottom."}
    try:
        document = open_document(write_epub(tmp_path / "a.epub", PAGES, files=files), "en-us")
    except TTSError as error:
        assert "a.xhtml:1: the page cannot be read" in str(error)
    else:
        assert "The bottom." in [block.text for block in document.blocks]


def test_an_epub_that_is_cut_short_or_misstates_a_size_is_damaged(tmp_path):
    path = write_epub(tmp_path / "a.epub", PAGES, files={"last.css": " " * 5000})
    whole = path.read_bytes()
    before, _, after = whole.rpartition(struct.pack("<I", 5000))
    for broken in (whole[:-100], before + struct.pack("<I", 10) + after):
        path.write_bytes(broken)
        with pytest.raises(TTSError, match="is damaged"):
            open_document(path, "en-us")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.4", "Convert it"),
        ("a.txt", b"{\\rtf1 Hello}", "not a text file"),
        ("a.txt", b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0", "not a text file"),
        ("a.txt", b" \n* * *\n", "no text to speak"),
        ("a.md", b">" * 200 + b" Deep.", "a.md:1: .* nested too deeply"),
        ("a.txt", b"a" * (16 * 2**20 + 1), "over the limit of 16 MB"),
    ],
    ids=["pdf", "rtf", "audio", "empty", "deep", "large"],
)
def test_other_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TTSError, match=message):
        open_document(tmp_path / name, "en-us")
