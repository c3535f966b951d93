"""A route's prices can come from a table in LiteLLM's format, and are never guessed."""

import pytest
from provider import MODEL, amended, flowing, says

# In dollars for a million tokens: 2 and 8, 0.5 to read from a cache, and 3 to write to it.
ENTRY = {
    "input_cost_per_token": 2e-06,
    "output_cost_per_token": 8e-06,
    "cache_read_input_token_cost": 5e-07,
    "cache_creation_input_token_cost": 3e-06,
    "input_cost_per_token_flex": 1e-06,
    "output_cost_per_token_flex": 4e-06,
    "input_cost_per_token_priority": 5e-06,
    "output_cost_per_token_priority": 2e-05,
    "input_cost_per_token_above_200k_tokens": 4e-06,
    "output_cost_per_token_above_200k_tokens": 1.2e-05,
    "mode": "chat",
}
TABLE = {
    "sample_spec": {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0},
    MODEL: ENTRY,
    "cloud/small": {"input_cost_per_token": 7.5e-08, "output_cost_per_token": 3e-07},
    "free": {"input_cost_per_token": 0, "output_cost_per_token": 0},
    "painter": {"output_cost_per_image": 0.04},
    "half": {"input_cost_per_token": 1e-06},
    "stepped": ENTRY | {"tiered_pricing": [{"range": [0, 32000]}]},
    "quoted": {"input_cost_per_token": "2e-06", "output_cost_per_token": "8e-06"},
    "negative": {"input_cost_per_token": -1, "output_cost_per_token": -1},
}
FROM_TABLE = {"table": "prices.json"}


@pytest.fixture(autouse=True)
def table(project):
    project.write("prices.json", TABLE)


def micros(project, *arguments):
    """What one answer costs, in millionths of a dollar."""
    return round(project.ask(*arguments)["attempts"][-1]["cost"]["usd"] * 1e6)


@pytest.mark.parametrize(
    ("entry", "tier", "usage", "expected"),
    [
        (None, None, (1000, 100), 2000 + 800),
        ("cloud/small", None, (1000, 100), 75 + 30),
        ("free", None, (1000, 100), 0),
        (None, "flex", (1000, 100), 1000 + 400),
        (None, "priority", (1000, 100), 5000 + 2000),
        ("cloud/small", "flex", (1000, 100), 75 + 30),
        (None, None, (200_000, 100), 400_000 + 800),
        (None, None, (200_001, 100), 800_004 + 1200),
    ],
)
def test_a_call_is_charged_by_its_entry(project, provider, entry, tier, usage, expected):
    price = FROM_TABLE | ({"entry": entry} if entry else {})
    options = tier and {"service_tier": tier}
    project.configure(provider.route("openai", says(usage=usage), price=price, options=options))

    assert micros(project, "--budget", "5") == expected


def test_a_flex_call_that_was_served_at_the_usual_tier_is_charged_for_that(project, provider):
    reply = amended(says(usage=(1000, 100)), service_tier="default")
    options = {"service_tier": "flex"}
    project.configure(provider.route("openai", reply, price=FROM_TABLE, options=options))

    assert micros(project) == 2000 + 800


STATED = {"input_per_million": 2, "output_per_million": 8}


@pytest.mark.parametrize(
    ("price", "read", "written"),
    [
        (FROM_TABLE, 0.5, 3),
        (STATED | {"cache_read_per_million": 0.2, "cache_write_per_million": 4}, 0.2, 4),
        (STATED, 2, 2.5),
    ],
)
def test_cached_input_has_its_own_prices(project, provider, price, read, written):
    usage = {"input_tokens": 100, "output_tokens": 10}
    usage |= {"cache_read_input_tokens": 3000, "cache_creation_input_tokens": 400}
    project.configure(provider.route("anthropic", amended(says(), usage=usage), price=price))

    assert micros(project) == 200 + 80 + 3000 * read + 400 * written


def test_the_table_is_found_from_the_configs_folder(project, provider):
    project.write("other/prices.json", {MODEL: TABLE["cloud/small"]})
    route = provider.route("openai", says(usage=(1000, 100)), price=FROM_TABLE)

    assert micros(project, "--config", project.configure(route, name="other/bailiff.yaml")) == 105


def test_a_new_table_does_not_change_what_was_charged(project, provider):
    project.configure(provider.route("openai", says(usage=(1000, 100)), price=FROM_TABLE))
    project.ask()

    project.write("prices.json", {MODEL: TABLE["free"]})

    assert micros(project) == 2800
    project.assert_sound()


@pytest.mark.parametrize(
    ("price", "remedy"),
    [
        (FROM_TABLE | {"entry": "small"}, "such as cloud/small"),
        (FROM_TABLE | {"entry": MODEL[:-1]}, f"such as {MODEL}"),
        (FROM_TABLE | {"entry": "sample_spec"}, "has no entry sample_spec"),
        *(
            (FROM_TABLE | {"entry": entry}, "State the prices")
            for entry in ("painter", "half", "stepped", "quoted", "negative")
        ),
        (FROM_TABLE | {"input_per_million": 1}, "and not both"),
        (STATED | {"entry": MODEL}, "goes with a table"),
        ({"per_call": 1, "cache_read_per_million": 1}, "both input_per_million and output_per"),
        ({"table": "mislaid.json"}, "mislaid.json"),
        ({"table": "page.html"}, "must be a JSON object"),
    ],
)
def test_a_price_that_is_not_known_is_a_mistake_in_the_config(project, provider, price, remedy):
    project.write("page.html", "<!DOCTYPE html>\n")
    project.configure(provider.route("openai", price=price))

    told = flowing(project.bailiff("doctor", status=2).stderr)

    assert "bailiff.yaml:" in told
    assert remedy in told
