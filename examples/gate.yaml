# The rules that each chapter must keep. This list alone is a whole gate.
rubric:
  - No one speaks or acts after dying.
  - No drafting note is left in the text.
  - No sentence is repeated back to back.

texts:
  from: [chapters/]
  # For a book in one Markdown or Word file, with a heading for each chapter:
  # from: [book.md]
  # split: {heading: 2}

context:                      # what the judge is shown beside each chapter
  bible: {file: bible.md}
  # previous: {neighbour: -1} # the chapter before
