"""Walks of the pages on how bailiff works."""

import yaml

from walks.registry import walk


@walk("docs/internals/simulator.md")
def simulator(reader):
    reader.follow("bailiff sim stale-owner")
    reader.do("bailiff sim stale-owner --save mine.yaml")
    shown = yaml.safe_load(reader.page.listing("yaml"))
    assert yaml.safe_load(reader.do("cat mine.yaml")) == shown | {"seed": 1}
    reader.project.write("cluster.yaml", reader.page.listing("yaml", "servers: 2"))
    reader.do("bailiff sim cluster.yaml")
    reader.follow("bailiff sim --list-faults")
    reader.project.write("impatient.yaml", reader.page.listing("yaml", "patience_ms"))
    reader.follow("bailiff sim impatient.yaml", statuses=[1])
    reader.follow("bailiff sim flaky-workers")
    reader.follow("bailiff serve --fault")
