#include <charconv>
#include <set>

#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/ledger.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "runtime/folder/backups.hpp"

namespace bailiff::cli {
namespace {

// There is no unit `m`: taken for months, it would erase what is minutes old.
Millis age_in(const std::string& argument) {
  using namespace std::chrono;
  const std::map<std::string, Millis, std::less<>> units{{"s", 1s},      {"min", 1min},   {"h", 1h},
                                                         {"d", days(1)}, {"w", weeks(1)}, {"y", days(365)}};
  const std::string_view given = text::trimmed(argument);
  std::int64_t count = -1;
  const char* const end = std::from_chars(given.begin(), given.end(), count).ptr;
  const auto unit = units.find(std::string_view(end, given.end()));
  if (count >= 0 && unit != units.end() && count <= 1000 * units.at("y") / unit->second)
    return count * unit->second;
  throw Failure(
      Exit::bad_input,
      fmt::format("--older-than takes a whole number and one of s, min, h, d, w or y, such as 90d, up to "
                  "1000y, and not '{}'.",
                  as_text(argument)));
}

struct Erased {
  std::map<std::string, std::int64_t> counts;
  /// Nothing if it was not tried, or failed.
  std::optional<bool> compacted;
  std::optional<std::string> why_not_compacted;
  std::vector<std::string> unused_stores;
  /// The checkpoints and events that hold a copy, and were not to be erased.
  json::Array left;
  /// The paths of those that may quote it.
  std::vector<std::string> ledger_entries;
};

void sweep(Client& client, std::string_view operation, json::Object request, Erased& erased) {
  do {
    const json::Value page = body_of(client.call(operation, request));
    for (const char* name :
         {"handoffs", "events", "cancelled", "open_effects", "kept", "checkpoints", "as_context"})
      erased.counts[name] += json::integer_at(page, name);
    for (const json::Value& place : json::elements(json::member(page, "left"))) {
      if (std::ranges::count(erased.left, place) == 0) erased.left.push_back(place);
    }
    request["cursor"] = json::member(page, "next_cursor");
  } while (!request["cursor"].is_null());
}

// Also if nothing was erased now, as that is how an earlier command that was cut short is finished.
void compact(Client& client, Erased& erased) {
  const api::Response response = client.call("compact", json::Object());
  if (response.ok()) {
    erased.compacted = json::member(response.body, "compacted") == true;
  } else {
    erased.why_not_compacted = json::string_at(response.body, "detail");
  }
}

void print(const Erased& erased, bool is_dry, std::string_view why_kept) {
  const auto counted = [&](const char* name, std::string_view noun) {
    return count_of(erased.counts.at(name), noun);
  };
  print_line(fmt::format("{} the text of {} and {}. Ids, hashes, verdicts and receipts stay.",
                         is_dry ? "This would erase" : "Erased", counted("handoffs", "handoff"),
                         counted("events", "event")));
  if (erased.counts.at("as_context") > 0)
    print_line(fmt::format("Among them: {} about other items, which had this text as context.",
                           counted("as_context", "handoff")));
  if (erased.counts.at("checkpoints") > 0)
    print_line(fmt::format("{} its copies in {}, with \"[erased]\".",
                           is_dry ? "It would replace" : "Replaced", counted("checkpoints", "checkpoint")));
  for (const json::Value& place : erased.left) {
    const auto session = json::optional_string_at(place, "session_id");
    print_line(
        "Not erased: a copy in " +
        (session ? "the checkpoint of session " + *session : "event " + json::string_at(place, "event_id")) +
        ".");
  }
  if (!erased.left.empty())
    print_line(
        "To erase those too, add --copies. It replaces such strings in a checkpoint, and erases an event's "
        "whole payload.");
  if (erased.counts.at("cancelled") > 0)
    print_line(fmt::format("{} first: {}.", is_dry ? "It would cancel" : "Cancelled",
                           counted("cancelled", "open handoff")));
  if (erased.counts.at("open_effects") > 0)
    print_line(
        fmt::format("Not confirmed: {}. No consumer is called without the text; see `bailiff effects`.",
                    counted("open_effects", "effect")));
  if (erased.counts.at("kept") > 0)
    print_line(fmt::format("Kept {}: {}", erased.counts.at("kept"), why_kept));
  if (erased.compacted == false)
    print_line(
        "PostgreSQL keeps deleted rows in its files until you run: VACUUM FULL bailiff.texts, bailiff.memos");
  if (!is_dry && erased.counts.at("handoffs") + erased.counts.at("events") > 0)
    print_line("Backups and exports from before now still have the text.");
  for (const std::string& path : erased.unused_stores)
    print_line(fmt::format("Not erased: the older store in {}. Remove it once you no longer need it.", path));
  for (const std::string& path : erased.ledger_entries)
    print_line(fmt::format("Not erased: {}, which may quote it.", path));
  if (!erased.ledger_entries.empty())
    print_line(
        "Delete those entries from the ledger, and from git's history. Other clones then ask their questions "
        "again.");
}

/// Those on its own questions, and on the others that have been erased `since`, as they had it for context.
std::vector<std::string> entries_about(Client& client, const gates::Ledger& ledger,
                                       const std::set<std::string>& names, const std::string& since) {
  std::set<std::string> all_names = names;
  for (const std::string& name : names) {
    const json::Value history = body_of(client.call("get_history", json::Object{{"resource_id", name}}));
    for (std::string& other : json::strings_of(json::member(history, "names")))
      all_names.insert(std::move(other));
  }
  std::set<std::string> paths;
  std::set<std::string> known;
  const auto note = [&](const json::Value& view) {
    const bool is_about_it = all_names.contains(json::string_at(view, "resource_id")) ||
                             json::string_at(view, "pruned_at") >= since;
    for (std::string& name : ledger.names_on(json::string_at(view, "fingerprint"))) {
      if (is_about_it) paths.insert(text::repaired(ledger.path_of(name)));
      known.insert(std::move(name));
    }
    return true;
  };
  for_each_listed(client, "list_handoffs", "handoffs", {{"without_seats", true}, {"limit", 1000}}, note);
  // An entry has no item's name, so one about a version that this store never saw may be about any item.
  if (const auto unknown = std::ssize(ledger.names()) - std::ssize(known); unknown > 0)
    notify(
        fmt::format("The ledger has {} on texts that this store has not seen, such as earlier versions. "
                    "Search {} for quotes from this one.",
                    count_of(unknown, "verdict"), ledger.folder().string()));
  return {paths.begin(), paths.end()};
}

void note_older_stores(Client& client, const std::vector<std::filesystem::path>& stores,
                       const std::optional<std::string>& resource, Erased& erased) {
  const auto names =
      resource && !stores.empty()
          ? json::strings_of(json::member(
                body_of(client.call("get_history", json::Object{{"resource_id", *resource}})), "names"))
          : std::vector<std::string>();
  for (const auto& path : stores) {
    const std::string shown = text::repaired(path.string());
    const auto is_in_it = [&](const std::string& name) { return may_have_text_of(path, name); };
    if (std::ranges::count(erased.unused_stores, shown) == 0 &&
        (!resource || std::ranges::any_of(names, is_in_it)))
      erased.unused_stores.push_back(shown);
  }
}

Erased erase(const Options& options, std::string_view operation, const PruneOptions& how,
             const std::function<std::vector<json::Object>(Client&)>& make_requests) {
  Place place = find_existing_place(options);
  const auto older_stores =
      place.server ? std::vector<std::filesystem::path>() : unused_stores_in(place.runtime_options.folder);
  Erased erased;
  with_client(std::move(place), {}, [&](Client& client) {
    for (json::Object& request : make_requests(client)) {
      note_older_stores(client, older_stores, json::optional_string_at(request, "resource_id"), erased);
      for (const std::string& name :
           json::strings_of(request.contains("also") ? request["also"] : json::Value()))
        note_older_stores(client, older_stores, name, erased);
      request["dry_run"] = how.dry_run;
      sweep(client, operation, std::move(request), erased);
    }
    if (!how.dry_run && !how.no_compact) compact(client, erased);
  });
  return erased;
}

json::Object summary_of(const Erased& erased, bool is_dry) {
  json::Object summary(erased.counts.begin(), erased.counts.end());
  summary["compacted"] = erased.compacted.value_or(false);
  summary["dry_run"] = is_dry;
  summary["unused_stores"] = json::array_of(erased.unused_stores);
  summary["left"] = erased.left;
  if (!erased.ledger_entries.empty()) summary["ledger_entries"] = json::array_of(erased.ledger_entries);
  return summary;
}

void report(const Options& options, const Erased& erased, const PruneOptions& how,
            std::string_view why_kept) {
  if (options.json) {
    print_json(json::write(summary_of(erased, how.dry_run)));
  } else {
    print(erased, how.dry_run, why_kept);
  }
  if (!erased.why_not_compacted) return;
  flush_output();
  throw Failure(
      Exit::unfinished,
      fmt::format("The text is out of the store, but its bytes may still be in the files. {} Run this "
                  "again once that is mended.",
                  *erased.why_not_compacted));
}

bool is_known(Client& client, const std::string& resource_id) {
  if (has_handoff_about(client, resource_id)) return true;
  bool found = false;
  for_each_listed(client, "list_events", "events", {}, [&](const json::Value& event) {
    found = json::optional_string_at(event, "resource_id") == resource_id;
    return !found;
  });
  const json::Object trial{{"resource_id", resource_id}, {"dry_run", true}};
  return found || json::integer_at(body_of(client.call("forget", trial)), "as_context") > 0;
}

/// The name itself, and if it is a table or a file that was split, each of its parts. A slip must not pass
/// for an erasure.
std::set<std::string> resources_meant(Client& client, const std::string& argument) {
  for (const std::string& name : {as_text(argument), resource_named(client, argument)}) {
    std::set<std::string> meant;
    for_each_listed(client, "list_items", "items", {{"limit", 1000}}, [&](const json::Value& item) {
      if (json::string_at(item, "file") == name) meant.insert(json::string_at(item, "resource_id"));
      return true;
    });
    // A part that was only measured is no item.
    for_each_listed(client, "list_handoffs", "handoffs",
                    {{"resource_prefix", name + "#"}, {"without_seats", true}, {"limit", 1000}},
                    [&](const json::Value& view) {
                      if (json::string_at(view, "task_or_gate").find("#measure#") != std::string::npos)
                        meant.insert(json::string_at(view, "resource_id"));
                      return true;
                    });
    if (is_known(client, name)) meant.insert(name);
    if (!meant.empty()) return meant;
  }
  throw Failure(Exit::bad_input,
                fmt::format("The store has no text about {}. `bailiff list` shows the resources.",
                            resource_named(client, argument)));
}

}  // namespace

Exit prune(const Options& options, const PruneOptions& how) {
  json::Object request{{"older_than_ms", age_in(how.older_than).count()}, {"unconsumed", how.unconsumed}};
  report(
      options, erase(options, "prune", how, [&](Client&) { return std::vector(1, request); }), how,
      how.unconsumed
          ? "unanswered, damaged, or with an effect that is not confirmed."
          : "unanswered, damaged, with an effect that is not confirmed, or not consumed (see --unconsumed).");
  return Exit::ok;
}

Exit forget(const Options& options, const std::string& resource, const PruneOptions& how) {
  const auto ledger = ledger_of(options, find_place(options));
  const std::string began_at = to_rfc3339(SystemClock().now().wall);
  std::set<std::string> names;
  Erased erased = erase(options, "forget", how, [&](Client& client) {
    names = resources_meant(client, resource);
    std::vector<json::Object> requests;
    // Each request searches the whole store, and a table has a name for each row.
    constexpr std::size_t most_beside = 250;
    for (const std::string& name : names) {
      if (requests.empty() || requests.back().at("also").as_array().size() == most_beside) {
        requests.push_back({{"resource_id", name}, {"copies", how.copies}, {"also", json::Array()}});
      } else {
        requests.back().at("also").as_array().emplace_back(name);
      }
    }
    return requests;
  });
  if (ledger)
    with_client(find_place(options), {}, [&](Client& client) {
      erased.ledger_entries = entries_about(client, *ledger, names, began_at);
    });
  report(options, erased, how, "retried meanwhile, or damaged. Run this again, and then `bailiff check`.");
  return erased.counts.at("kept") == 0 && erased.left.empty() && erased.unused_stores.empty() &&
                 erased.ledger_entries.empty()
             ? Exit::ok
             : Exit::unfinished;
}

}  // namespace bailiff::cli
