"""Walks of the reference on judges and how they are reached."""

import re

from provider import says

from walks.registry import tone_gate, walk


@walk("docs/reference/people.md")
def people(reader):
    reader.project.write("tone.yaml", tone_gate())
    reader.follow("bailiff submit")
    (envelope,) = re.findall(r'^\{"attempt_id".*', reader.do("cat question.txt"), re.M)
    reader.project.write("reply.txt", envelope.replace("OUTPUT", '{"verdict": "reject"}'))
    reader.follow("bailiff relay import reply.txt")


@walk("docs/reference/routes.md")
def routes(reader, provider):
    reader.project.configure(provider.route("openai", says(), name="model"))
    reader.project.write("tone.yaml", tone_gate())
    reader.project.bailiff("run", "tone.yaml")
    reader.follow("bailiff show ch1 --prompt")
