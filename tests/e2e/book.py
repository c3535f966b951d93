"""A manuscript under a short gate, and Word documents made to order."""

import io
import zipfile
from xml.sax.saxutils import escape

GATE = "gate.yaml"
BIBLE_AND_PREVIOUS = {"bible": {"file": "bible.md"}, "previous": {"neighbour": -1}}
NAMESPACES = " ".join(
    f'xmlns:{prefix}="http://schemas.{path}"'
    for prefix, path in {
        "w": "openxmlformats.org/wordprocessingml/2006/main",
        "mc": "openxmlformats.org/markup-compatibility/2006",
        "w16se": "microsoft.com/office/word/2015/wordml/symex",
    }.items()
)
# As a German Word names them.
STYLES = """
<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
<w:style w:styleId="Kapitel"><w:name w:val="Kapitel"/><w:basedOn w:val="berschrift2"/></w:style>
<w:style w:styleId="Teil"><w:name w:val="Teil"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>
"""


def run_of(words):
    return f'<w:r><w:t xml:space="preserve">{escape(words)}</w:t></w:r>'


def paragraph(words, style=None):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{run_of(words)}</w:p>"


def docx(body, **parts):
    """`parts` are such as footnotes and comments, each with the XML inside its root."""

    def relationships(targets):
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        listed = "".join(f'<Relationship Type="{kinds}/{k}" Target="{t}"/>' for k, t in targets)
        return f"<Relationships>{listed}</Relationships>"

    parts = {"styles": STYLES} | parts
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("_rels/.rels", relationships([("officeDocument", "word/document.xml")]))
        related = relationships((name, f"{name}.xml") for name in parts)
        package.writestr("word/_rels/document.xml.rels", related)
        for name, inside in (parts | {"document": f"<w:body>{body}</w:body>"}).items():
            package.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{inside}</w:{name}>")
    return packed.getvalue()


class Book:
    """Its judge is reviewers/reader.sh."""

    def __init__(self, project):
        self.project = project
        self._counted = 0
        project.configure(project.route("reader"))
        project.write("bible.md", "Tobias dies in the second chapter.\n")
        self.gate()

    def gate(self, source="chapters", name=GATE, texts=(), **fields):
        split = {"split": {"heading": 2}} if source.endswith((".md", ".docx")) else {}
        texts = {"from": [source]} | split | dict(texts)
        return self.project.write(name, {"rubric": ["No slips."], "texts": texts} | fields)

    def write(self, name, chapters):
        """One file, with a numbered heading over each chapter, which is a list of paragraphs."""
        lines = [
            (line, place == 0)
            for number, chapter in enumerate(chapters, 1)
            for place, line in enumerate([f"Chapter {number}", *chapter])
        ]
        if name.endswith(".docx"):
            body = "".join(paragraph(line, is_heading and "Kapitel") for line, is_heading in lines)
            return self.project.write(name, docx(body))
        return self.project.write(name, "".join(f"{'## ' * h}{line}\n\n" for line, h in lines))

    def rename(self, old, new):
        (self.project.folder / old).rename(self.project.folder / new)

    def lenient_judge(self):
        """It has the first one's name, so it is the same judge."""
        self.project.configure(self.project.route("reader", "no such word"))

    def run(self, *arguments, status=0, command="run", gate=GATE):
        """The line of each item, by its name."""
        done = self.project.bailiff(command, gate, *arguments, "--json", status=status)
        return {line["resource_id"]: line for line in done.values}

    def status(self, *arguments, status=0):
        return self.run(*arguments, status=status, command="status")

    def new_calls(self):
        """The input of each call since this was last asked."""
        calls = self.project.calls()[self._counted :]
        self._counted += len(calls)
        return [call.packet["question"]["input"] for call in calls]


def standings(lines):
    return {name: line["standing"] for name, line in lines.items()}


def rejected(lines):
    return [name for name, line in lines.items() if line["standing"] == "reject"]
