"""Walks of the reference for programs."""

import json
import re

import yaml
from harness import CHECKOUT

from walks.registry import walk


@walk("docs/reference/agents.md")
def agents(reader):
    reader.start("bailiff serve")
    reader.follow("export BAILIFF_TOKEN=")
    caller = reader.do('curl -s -H "Authorization: Bearer $BAILIFF_TOKEN" 127.0.0.1:7433/v1/caller')
    assert json.loads(caller)["scopes"] == ["work"]


@walk("docs/reference/effects.md")
def effects(reader):
    reader.copy_examples()
    # The page's other consumer is at a URL that is not ours.
    repair = yaml.safe_load(reader.page.listing("yaml", "consumers:"))["consumers"][0]
    config = yaml.safe_load((CHECKOUT / "examples/bailiff.yaml").read_text())
    reader.project.write("bailiff.yaml", config | {"consumers": [repair]})
    reader.project.write("open-ticket", "#!/bin/sh\nexit 1\n")
    reader.do("chmod +x open-ticket && bailiff run gate.yaml chapters/", status=1)
    reader.follow("bailiff session put")
    reader.follow("bailiff event post")
    reader.follow("export HOOK_SECRET=")
    assert re.fullmatch(r"whsec_\S{44}\n", reader.do("printenv HOOK_SECRET"))
    reader.follow("bailiff effects --in-doubt")


@walk("docs/reference/http.md")
def http(reader):
    reader.start("bailiff serve")
    reader.follow("URL=")
    reader.follow("api $ADMIN /v1/handoffs")
    reader.follow("api $WORKER /v1/claims")
    reader.follow("api $ADMIN '/v1/handoffs/ch1-tone")
    reader.follow("api $WORKER /v1/claims")


@walk("docs/reference/workers.md")
def workers(reader):
    reader.copy_examples()
    reader.do("rm bailiff.yaml && bailiff submit gate.yaml chapters/")
    reader.start("bailiff serve")
    reader.follow("export BAILIFF_TOKEN=")
    reader.follow("bailiff worker")
