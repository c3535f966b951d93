"""Walks of the pages on how bailiff works."""

import yaml

from walks.registry import walk


@walk("docs/internals/simulator.md")
def simulator(reader):
    reader.follow("bailiff sim stale-owner")
    reader.do("bailiff sim stale-owner --save mine.yaml")
    shown = yaml.safe_load(reader.page.listing("yaml"))
    assert yaml.safe_load(reader.do("cat mine.yaml")) == shown | {"seed": 1}
    reader.follow("bailiff sim flaky-workers")
    reader.follow("bailiff serve --fault")
