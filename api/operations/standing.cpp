// The operations that say where items stand.

#include "api/operations/handlers.hpp"
#include "api/operations/standings.hpp"
#include "messages/handoff_schema.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/intake.hpp"
#include "rules/ledger/entry.hpp"
#include "rules/standing/preview.hpp"

namespace bailiff::api {
namespace {

std::optional<ItemFilter> filter_in(const Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) exchange.respond(refusal(after.error()));
  if (!after) return std::nullopt;
  return ItemFilter{.gate = json::optional_string_at(exchange.body, "task_or_gate"),
                    .resource_id = json::optional_string_at(exchange.body, "resource_id"),
                    .limits = exchange.caller.limits,
                    .after = *after,
                    .limit = exchange.limit()};
}

/// What `model` would be if it were about this item.
Submission submission_for(const Submission& model, const json::Value& given) {
  Submission submission = model;
  Handoff& handoff = submission.handoff;
  const bool has_own_job_id = handoff.job_id != handoff.id;
  handoff.resource_id = json::string_at(given, "resource_id");
  handoff.fingerprint = json::string_at(given, "fingerprint");
  handoff.id = submission.derived_id = rules::derived_id(handoff);
  if (!has_own_job_id) handoff.job_id = handoff.id;
  submission.item = item_terms_from(json::member(given, "item"));
  submission.item->aside.reset();
  submission.item->parts = model.item.value().parts;
  for (const auto& part : json::members(json::member(given, "parts")))
    submission.item->parts[part.key()] = part.value();
  return submission;
}

Standings foresee_each(Store& store, const Submission& model, const json::Array& items, const Limits& limits,
                       const std::vector<Route>& routes, bool with_entries) {
  Standings page;
  for (const json::Value& given : items) {
    if (page.is_full()) break;
    const Lookup lookup{.submission = std::make_shared<const Submission>(submission_for(model, given)),
                        .limits = limits};
    auto after = rules::foresee(store.look_up(lookup), *lookup.submission, routes);
    if (!after) {
      page.problem = after.error();
      break;
    }
    json::Object& view = page.add(store, after->item, after->docket);
    view["is_recorded"] = after->changes_nothing;
    view["ignored"] = std::move(after->ignored);
    if (const Dossier* stands =
            with_entries ? after->docket.find(json::string_of(view["handoff_id"])) : nullptr)
      page.count_bytes(
          view["entries"] = rules::entries_of(
              *stands, named<Standing>(json::string_of(view.at("standing"))).value(), after->docket));
    json::Array& consumers = view["consumed_by"].emplace_array();
    const Handoff& own = after->docket.find(after->handoff_id)->handoff;
    for (const Receipt& receipt : own.receipts) {
      if (own.result && receipt.result_hash == own.result->hash) consumers.emplace_back(receipt.consumer);
    }
  }
  return page;
}

}  // namespace

void get_standing(Exchange& exchange) {
  const auto filter = filter_in(exchange);
  if (!filter) return;
  const auto read = [filter = *filter](Store& store) {
    const Listed listed = store.list_items(filter);
    Standings page;
    page.resume_after = listed.resume_after;
    for (const std::int64_t key : listed.keys) {
      const Item item = store.item(key);
      page.add(store, item, store.docket_of(item, filter.limits));
      if (!page.is_full() || key == listed.keys.back()) continue;
      page.resume_after = key;
      break;
    }
    return page;
  };
  exchange.read(read, [exchange](Standings page) {
    json::Object reply;
    reply["next_cursor"] = page.resume_after ? exchange.cursor_after(*page.resume_after) : json::Value();
    reply["items"] = std::move(page).with_findings();
    exchange.respond({200, std::move(reply)});
  });
}

void list_items(Exchange& exchange) {
  auto filter = filter_in(exchange);
  if (!filter) return;
  filter->with_gone = true;
  const auto read = [filter = *filter](Store& store) {
    const Listed listed = store.list_items(filter);
    std::pair page(json::Array(), listed.resume_after);
    for (const std::int64_t key : listed.keys) {
      const Item item = store.item(key);
      json::Object& view = page.first.emplace_back(json::Object(6)).get_object();
      view["resource_id"] = item.resource_id;
      view["task_or_gate"] = item.gate;
      view["source"] = item.source;
      view["file"] =
          json::optional_string_at(json::member(item.places, "text"), "file").value_or(item.resource_id);
      view["text_hash"] = json::member(item.parts, "text");
      view["is_gone"] = item.is_gone;
      if (!filter.resource_id) continue;
      view["places"] = item.places;
      view["label"] = item.label ? json::Value(name_of(*item.label)) : json::Value();
    }
    return page;
  };
  exchange.read(read, [exchange](std::pair<json::Array, std::optional<std::int64_t>> page) {
    json::Object reply;
    reply["items"] = std::move(page.first);
    reply["next_cursor"] = page.second ? exchange.cursor_after(*page.second) : json::Value();
    exchange.respond({200, std::move(reply)});
  });
}

void preview_standing(Exchange& exchange) {
  json::Value handoff = std::move(exchange.body.at("handoff"));
  const auto items = std::make_shared<const json::Array>(std::move(exchange.body.at("items").as_array()));
  const bool with_entries = json::member(exchange.body, "with_entries") == true;
  exchange.body = nullptr;
  handoff.as_object().emplace("item", json::Object());
  auto model = rules::intake(std::move(handoff), exchange.caller.name);
  if (!model) return exchange.respond(refusal(model.error()));
  for (const json::Value& given : *items) {
    const Limits& limits = exchange.caller.limits;
    const Handoff about{.resource_id = json::string_at(given, "resource_id"),
                        .askers = {{limits.session_prefix}}};
    if (exchange.refuses(rules::check_reach(exchange.caller, about))) return;
  }
  exchange.send(GetRouteTable{exchange.continuing<RouteTable>(
      [exchange, model = std::move(*model), items, with_entries](const RouteTable& routes) {
        exchange.read(
            [model, items, routes, with_entries, limits = exchange.caller.limits](Store& store) {
              return foresee_each(store, model, *items, limits, *routes, with_entries);
            },
            [exchange](Standings page) {
              if (exchange.refuses(page.problem)) return;
              json::Object reply;
              reply["items"] = std::move(page).with_findings();
              exchange.respond({200, std::move(reply)});
            });
      })});
}

void preview_submit(Exchange& exchange) {
  auto given = rules::intake(std::move(exchange.body), exchange.caller.name);
  if (!given) return exchange.respond(refusal(given.error()));
  if (!given->records_its_item())
    return exchange.respond(
        refusal(field_problem(Code::invalid_request, "/item", "is required, with no aside")));
  if (exchange.refuses(rules::check_reach(exchange.caller, given->handoff))) return;
  const Lookup lookup{.submission = std::make_shared<const Submission>(std::move(*given)),
                      .limits = exchange.caller.limits};
  exchange.read([lookup](Store& store) { return store.look_up(lookup); },
                [exchange, lookup](Found found) {
                  exchange.send(GetRouteTable{exchange.rendering<RouteTable>(
                      [lookup, found = std::move(found)](const RouteTable& routes) {
                        auto preview = rules::preview_of(found, *lookup.submission, *routes);
                        return preview ? Response{200, std::move(*preview)} : refusal(preview.error());
                      })});
                });
}

void mark_gone(Exchange& exchange) {
  exchange.amend(Departure{json::string_at(exchange.body, "task_or_gate"),
                           json::string_at(exchange.body, "resource_id")});
}

}  // namespace bailiff::api
