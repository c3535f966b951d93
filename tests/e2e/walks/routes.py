"""Walks of the reference on judges and how they are reached."""

import re

import yaml
from provider import says

from walks.registry import tone_gate, walk


@walk("docs/reference/people.md")
def people(reader):
    reader.project.write("tone.yaml", tone_gate())
    reader.follow("bailiff submit")
    (envelope,) = re.findall(r'^\{"attempt_id".*', reader.do("bailiff relay export ch1"), re.M)
    # The page shows the good reply first, but only an open attempt can refuse a bad one.
    reader.project.write("bad-reply.txt", envelope.replace("OUTPUT", '{"verdict": "maybe"}'))
    reader.follow("bailiff relay import bad-reply.txt", statuses=[2])
    reader.project.write("reply.txt", envelope.replace("OUTPUT", '{"verdict": "reject"}'))
    reader.follow("bailiff relay import reply.txt")
    reader.follow("bailiff token create")


@walk("docs/reference/routes.md")
def routes(reader, provider):
    model = provider.route("openai", says(model="your-model"), name="model")
    backup = provider.route("anthropic", name="backup", api_key_env="ANTHROPIC_API_KEY")
    reader.project.configure(model | {"price": {"per_call": 0}}, backup)
    reader.project.write("tone.yaml", tone_gate())
    reader.project.bailiff("run", "tone.yaml")
    reader.do(f"export MODEL_KEY={reader.project.environment['MODEL_KEY']}")
    reader.follow("bailiff show ch1 --prompt")
    reader.follow("bailiff doctor", statuses=[1])


@walk("docs/reference/spend.md")
def spend(reader, provider):
    reader.copy_examples()
    price = yaml.safe_load(reader.page.listing("yaml"))["routes"][0]["price"]
    reply = says('{"reason": "Fine.", "evidence": [], "verdict": "pass"}', usage=(493, 18))
    reader.project.configure(provider.route("openai", reply, name="model", price=price))
    reader.do(f"export MODEL_KEY={reader.project.environment['MODEL_KEY']}")
    reader.follow("bailiff run gate.yaml chapters/ --dry-run")
    reader.follow("bailiff run gate.yaml chapters/ --budget", statuses=[3, 0])
