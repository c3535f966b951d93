"""Walks of the pages on operating a server."""

import re

from harness import wait_until
from postgres import PASSWORD

from walks.registry import walk


@walk("docs/operating/cluster.md")
def cluster(reader, postgres):
    reader.do("bailiff init my-book && cd my-book")
    reader.follow("bailiff cluster init --servers desk")
    assert re.search(r"^attic +working ", reader.do("bailiff cluster status"), re.M)
    reader.do("bailiff run gate.yaml", status=1)
    story = reader.do("bailiff show chapters/03-the-letter.txt")
    assert "valid on route house-rules of node attic" in story
    reader.stop_servers()

    (socket,) = postgres.sql("SHOW unix_socket_directories")
    reader.do(f"export PGHOST={socket} PGPORT={postgres.port} PGUSER=owner PGPASSWORD={PASSWORD}")
    reader.stand_ins["@localhost/"] = f"@{postgres.host}:{postgres.port}/"
    reader.follow("createuser", typed=f"{PASSWORD}\n" * 2)
    reader.follow("bailiff store copy")
    store = "--store postgres://bailiff@localhost/bailiff"
    reader.start(f"bailiff serve {store} --cluster-cert cluster/desk.pem")
    reader.follow("bailiff cluster init --servers cellar")
    wait_until(lambda: "cellar" in reader.do("bailiff cluster status"), "the standby to connect")


@walk("docs/operating/keeping.md")
def keeping(reader, postgres):
    reader.copy_examples()
    reader.do("bailiff run gate.yaml", status=1)
    reader.follow("bailiff backup")
    reader.follow("bailiff restore monday.db")
    # As the page says, `forget` exits with 3 while the store that was replaced may hold the text.
    reader.follow("bailiff prune", statuses=[0, 3])
    reader.do("rm -r .bailiff/replaced-*")
    reader.do("bailiff forget chapters/03-the-letter.txt && bailiff check")

    (socket,) = postgres.sql("SHOW unix_socket_directories")
    reader.do(f"export PGHOST={socket} PGPORT={postgres.port} PGUSER=owner PGPASSWORD={PASSWORD}")
    postgres.sql(f"ALTER ROLE owner PASSWORD '{PASSWORD}'")
    # Another page's walk has a database named bailiff.
    reader.do("createdb kept-bailiff && createdb kept-restored")
    reader.stand_ins["bailiff@db/"] = f"owner@{postgres.host}:{postgres.port}/kept-"
    reader.do("bailiff store copy postgres://bailiff@db/bailiff")
    reader.follow("pg_dump")


@walk("docs/operating/serving.md")
def serving(reader):
    reader.follow("bailiff serve")
    reader.follow("bailiff token create")
