"""Walks of the README and the guide."""

from book import docx, paragraph

from walks.registry import walk


@walk("README.md")
def readme(reader):
    reader.copy_examples()
    reader.follow("bailiff run gate.yaml", statuses=[1, 0, 0])
    reader.project.write("book.yaml", reader.page.listing("yaml", "rubric:"))
    chapters = (paragraph(name, "Heading1") + paragraph(f"{name} again.") for name in "AB")
    reader.project.write("book.docx", docx("".join(chapters)))
    assert "2 passed" in reader.do("bailiff run book.yaml")
    reader.follow("bailiff init my-book", statuses=[0, 0, 1])
