"""Small EPUBs, as the standard lays them out."""

import zipfile

CONTAINER = """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0">
<rootfiles><rootfile full-path="OPS/book.opf" media-type="application/oebps-package+xml"/>
</rootfiles></container>"""


def page(body):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">
<head><title/><script src="a.js"/><style>p {{ margin: 0 }}</style></head>
<body>{body}</body></html>"""


def write_epub(path, pages, contents=(), files=None, language="en"):
    """`pages` maps names to bodies, in reading order. `contents` has pairs of label and link."""
    names = [name.replace(" ", "%20") for name in pages]
    items = [
        f'<item id="p{number}" href="text/{name}" media-type="application/xhtml+xml"/>'
        for number, name in enumerate(names)
    ]
    if contents:
        items.append(
            '<item id="n" href="n.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
        )
    spine = "".join(f'<itemref idref="p{number}"/>' for number in range(len(names)))
    package = f"""<package xmlns="http://www.idpf.org/2007/opf" version="3.0">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Café Tales</dc:title>
<dc:creator>A. Writer</dc:creator><dc:language>{language}</dc:language></metadata>
<manifest>{"".join(reversed(items))}</manifest><spine>{spine}</spine></package>"""
    links = "".join(f'<li><a href="text/{link}">{label}</a></li>' for label, link in contents)
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": CONTAINER,
        "OPS/book.opf": package,
        "OPS/n.xhtml": page(f'<nav epub:type="toc"><ol>{links}</ol></nav>'),
        **{f"OPS/text/{name}": page(body) for name, body in pages.items()},
        **(files or {}),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return path
