#include "cli/asking.hpp"

#include <numeric>
#include <set>

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t most_calls_out = 128;
constexpr std::size_t most_bytes_out = std::size_t{1} << 20;
constexpr std::size_t previews_at_once = 256;

/// For those of `places` that are at one gate. A reply may be about only the first few.
void preview_at_gate(Client& client, const gates::Questions& questions, std::span<const std::size_t> places,
                     std::vector<std::size_t> own, PreviewTerms terms, json::Array& previews) {
  json::Object request;
  request["handoff"] = questions.model_for(*questions.all()[places[own.front()]].gate);
  if (terms.with_entries) request["with_entries"] = true;
  json::Array& items = request["items"].emplace_array();
  std::size_t bytes = 0;
  for (auto one = own.begin(); one != own.end() && bytes < most_bytes_out; ++one)
    bytes += json::written_size(
        items.emplace_back(questions.preview_for(questions.all()[places[*one]], terms.asks_erased)));
  client.send("preview_standing", std::move(request),
              [&, places, own = std::move(own), terms](api::Response response) mutable {
                json::Value reply = body_of(std::move(response));
                auto next = own.begin();
                for (json::Value& preview : reply.at("items").as_array())
                  previews.at(*next++) = std::move(preview);
                if (next != own.end())
                  preview_at_gate(client, questions, places, {next, own.end()}, terms, previews);
              });
}

}  // namespace

Places all_places(const Asked& asked) {
  Places places(asked.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

void call_for_each(Client& client, std::string_view operation, const Places& places,
                   const std::function<json::Object(std::size_t)>& make,
                   const std::function<void(std::size_t, api::Response)>& take) {
  std::set<std::pair<std::string, std::string>> out;
  std::size_t bytes = 0;
  for (const std::size_t place : places) {
    while (out.size() == most_calls_out || bytes > most_bytes_out) client.step();
    json::Value body = make(place);
    // The versions of one item are recorded in the order in which they were given.
    const std::pair item(json::string_at(body, "task_or_gate"), json::string_at(body, "resource_id"));
    while (out.contains(item)) client.step();
    const auto own = out.insert(item).first;
    const std::size_t size = json::written_size(body);
    bytes += size;
    client.send(operation, std::move(body), [&, place, size, own](api::Response response) {
      out.erase(own);
      bytes -= size;
      take(place, std::move(response));
    });
  }
  client.finish();
}

Recognised recognise_items(Client& client, gates::Questions& questions) {
  Recognised found;
  for (const gates::Gate& gate : questions.gates()) {
    if (!gate.texts) continue;
    bool may_know_some = true;
    const auto for_each_known = [&](const gates::Questions::TakeItem& take) {
      may_know_some = false;
      for_each_listed(client, "list_items", "items", {{"task_or_gate", gate.name}, {"limit", 1000}},
                      [&](const json::Value& item) {
                        take(item);
                        return may_know_some = true;
                      });
    };
    for (const std::string& name : questions.recognise(gate, for_each_known))
      found.gone.push_back({{"task_or_gate", gate.name}, {"resource_id", name}});
    found.knows_any = found.knows_any || may_know_some;
  }
  return found;
}

void mark_gone(Client& client, const std::vector<json::Object>& gone) {
  std::vector<std::string> names;
  names.reserve(gone.size());
  for (const json::Object& item : gone) names.push_back(json::string_at(item, "resource_id"));
  if (!gone.empty()) {
    notify(fmt::format("No longer found, and so gone from gate '{}': {}.",
                       json::string_at(gone.front(), "task_or_gate"), text::first_few(std::move(names), 3)));
  }
  for (const json::Object& request : gone) {
    if ((&request - gone.data()) % most_calls_out == 0) client.finish();
    client.send("mark_gone", client.keyed("mark_gone", request),
                [](api::Response response) { (void)body_of(std::move(response)); });
  }
  client.finish();
}

void preview_all(Client& client, const gates::Questions& questions, const Places& places, PreviewTerms terms,
                 const TakePreviews& take) {
  for (std::size_t first = 0; first < places.size(); first += previews_at_once) {
    const auto group = std::span(places).subspan(first, std::min(previews_at_once, places.size() - first));
    std::map<const gates::Gate*, std::vector<std::size_t>> by_gate;
    for (std::size_t i = 0; i < group.size(); ++i) by_gate[questions.all()[group[i]].gate].push_back(i);
    json::Array previews(group.size());
    for (auto& [gate, own] : by_gate) {
      if (gate->is_semantic) preview_at_gate(client, questions, group, std::move(own), terms, previews);
    }
    client.finish();
    take(group, std::move(previews));
  }
}

void SettingNews::add(const json::Value& reply) {
  for (const auto& [member, counts] : {std::pair("ignored", &ignored_), std::pair("replaced", &replaced_)}) {
    if (const auto fields = json::strings_of(json::member(reply, member)); !fields.empty())
      ++(*counts)[text::joined(fields, ", ")];
  }
}

void SettingNews::mention() const {
  for (const auto& [fields, count] : ignored_) {
    notify(fmt::format("For {} that a judge has already been given, these changes were ignored: {}.{}",
                       count_of(count, "item"), fields,
                       fields.find("panel") != std::string::npos
                           ? " Each keeps its judges until it has a verdict. If those are a ladder, `bailiff "
                             "cancel ITEM` ends it sooner."
                           : ""));
  }
  for (const auto& [fields, count] : replaced_) {
    notify(fmt::format("For {} not yet answered, the file's settings replaced the stored ones: {}.",
                       count_of(count, "item"), fields));
  }
}

void submit_all(Client& client, gates::Questions& questions, const Asked& asked, const Places& places,
                bool asks_erased, const std::function<void(std::size_t, const api::Response&)>& take) {
  const auto origin = [&](std::size_t place) { return questions.origin_of(asked[place]); };
  Places asked_before;
  std::map<std::size_t, std::string> refusals;
  const auto submit = [&](const Places& these, bool with_ids) {
    const auto make = [&](std::size_t place) {
      json::Object handoff = questions.handoff_for(asked[place], asks_erased);
      if (!with_ids) handoff.stable_erase("handoff_id");
      return handoff;
    };
    call_for_each(client, "submit", these, make, [&](std::size_t place, const api::Response& response) {
      if (response.ok()) return take(place, response);
      if (with_ids && json::string_at(response.body, "code") == name_of(Code::already_asked)) {
        notify(fmt::format("{}: already asked as {}, which stands.", origin(place),
                           json::string_at(response.body, "handoff_id")));
        return asked_before.push_back(place);
      }
      if (response.status >= 500 || response.status == http_status(Code::unauthenticated) ||
          json::member(response.body, "code") == "forbidden")
        (void)body_of(response);
      refusals[place] = json::string_at(response.body, "detail");
    });
  };
  submit(places, true);
  submit(asked_before, false);
  if (refusals.empty()) return;
  for (const auto& [place, detail] : refusals) complain(fmt::format("{}: {}", origin(place), detail));
  throw Failure(Exit::bad_input,
                fmt::format("The store refused {} of {}. Any others are stored, and nobody was asked.",
                            refusals.size(), count_of(std::ssize(places), "handoff")));
}

}  // namespace bailiff::cli
