"""Reading a whole text, Markdown file or EPUB aloud into one file."""
