#include "cli/commands/upkeep/check.hpp"

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/deployment.hpp"
#include "cli/ledger.hpp"
#include "cli/output/terminal.hpp"
#include "gates/bad_input.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/text_file.hpp"
#include "rules/evidence/bundle.hpp"
#include "runtime/folder/backups.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t max_bundle_bytes = std::size_t{1} << 30;

json::Value one_fault(std::string_view detail) {
  const json::Object fault{{"handoff_id", nullptr}, {"detail", text::repaired(detail)}};
  return {{"ok", false}, {"fault_count", 1}, {"faults", json::Array(1, fault)}};
}

json::Value audit_bundle(const Options& options, const std::string& file) {
  const auto content = read_text_file(file, options.encoding, max_bundle_bytes);
  if (!content) throw Failure(Exit::bad_input, content.error().message);
  const auto bundle = json::parse(*content, json::max_wrapped_depth);
  if (!bundle)
    return one_fault(
        fmt::format("it is not JSON, at line {}: {}", bundle.error().line, bundle.error().reason));
  if (json::member(*bundle, "is_whole") == false)
    notify(
        "This is only a part of an export, so it is not checked for missing handoffs, nor are its tallies.");
  const auto checked = rules::check_bundle(*bundle);
  if (!checked) return one_fault(checked.error().detail);
  json::Value report = *checked;
  // Or to strip a signature would be enough.
  const std::vector<std::string> keys = trusted_keys(options.server.empty() ? find_place(options) : Place());
  if (!keys.empty() && json::member(report, "ok") == true &&
      std::ranges::count(keys, json::string_at(report, "signed_by")) == 0)
    return one_fault("it is not signed by one of ledger_keys");
  return report;
}

/// Nothing if there is no ledger.
std::optional<json::Value> audit_ledger(const Options& options, const Place& place) {
  try {
    const auto ledger = ledger_of(options, place);
    if (!ledger || (options.ledger.empty() && !exists(ledger->folder()))) return std::nullopt;
    if (!exists(ledger->folder()))
      throw Failure(Exit::bad_input, fmt::format("--ledger {}: there is no such folder.", options.ledger));
    return audit_of(*ledger);
  } catch (const gates::BadInput& damage) {
    return one_fault(damage.what());
  }
}

void print_ledger_findings(const json::Value& report) {
  for (const json::Value& fault : json::elements(json::member(report, "faults")))
    print_line(json::string_at(fault, "detail"));
  if (json::member(report, "ok") != true)
    return print_line(
        fmt::format("The ledger is damaged: {}.", count_of(json::integer_at(report, "fault_count"), "fault")),
        Tone::bad);
  const std::int64_t untrusted = json::integer_at(report, "carry_no_pass");
  print_line(
      fmt::format(
          "The ledger is sound: {}{}.", count_of(json::integer_at(report, "entries"), "verdict"),
          untrusted == 0
              ? ""
              : fmt::format(", of which {} can carry no pass, for want of a signature by one of ledger_keys",
                            untrusted)),
      Tone::good);
}

json::Value audit(const Options& options) {
  json::Value report;
  try {
    with_client(find_existing_place(options), {},
                [&](Client& client) { report = body_of(client.call("check", json::Object())); });
  } catch (const UnreadableStore& failure) {
    report = one_fault(failure.what());
  }
  return report;
}

/// Returns the audit of the store with new indexes, which takes over only if it is sound.
json::Value rebuild_indexes(const DataFolder& folder) {
  const FolderLocks locks = lock_folder(folder);
  try {
    RestoredCopy copy(folder);
    if (json::member(copy.outcome().audit, "ok") == true)
      notify(fmt::format("Its indexes were rebuilt. The damaged file is now in {}.",
                         copy.take_over().value().string()));
    return copy.outcome().audit;
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::damaged) throw;
    return one_fault(error.what());
  }
}

}  // namespace

void print_findings(const json::Value& report, const std::string& whole, std::string_view remedy) {
  const auto counted = [&](std::string_view member, std::string_view noun) {
    return count_of(json::integer_at(report, member), noun);
  };
  for (const json::Value& fault : json::elements(json::member(report, "faults"))) {
    const auto id = json::optional_string_at(fault, "handoff_id");
    print_line(fmt::format("{}: {}", id ? "handoff " + *id : whole, json::string_at(fault, "detail")));
  }
  if (json::member(report, "ok") == true) {
    print_line(fmt::format("The {} is sound: {}, {}, {}, {}.", whole, counted("handoffs", "handoff"),
                           counted("results", "result"), counted("receipts", "receipt"),
                           counted("journal_entries", "journal entry")),
               Tone::good);
  } else {
    print_line(fmt::format("The {} is damaged: {}. {}", whole, counted("fault_count", "fault"), remedy),
               Tone::bad);
  }
}

Exit check(const Options& options, const std::optional<std::string>& bundle) {
  const Place place = bundle ? Place() : find_place(options);
  const auto ledger = bundle ? std::nullopt : audit_ledger(options, place);
  const bool has_ledger_alone = ledger && !place.has_store();
  json::Value report = bundle             ? audit_bundle(options, *bundle)
                       : has_ledger_alone ? json::Value(json::Object{{"ok", true}})
                                          : audit(options);
  if (!options.json && bundle) {
    print_findings(report, "bundle", "Do not rely on it; export it again.");
    if (const auto key = json::optional_string_at(report, "signed_by"))
      print_line("It is signed by " + *key + ".");
  } else if (!options.json && !has_ledger_alone) {
    print_findings(report, "store",
                   "If only an index is damaged, `bailiff check --repair` mends it. Otherwise `bailiff "
                   "restore` a backup.");
  }
  if (ledger) {
    report.as_object()["ledger"] = *ledger;
    if (json::member(*ledger, "ok") != true) report.at("ok") = false;
    if (!options.json) print_ledger_findings(*ledger);
  }
  if (options.json) print_json(json::write(report));
  return json::member(report, "ok") == true ? Exit::ok : Exit::negative;
}

Exit repair(const Options& options) {
  const Place place = find_existing_place(options);
  if (place.server || DataFolder::store_elsewhere(place.runtime_options.folder)) {
    throw Failure(Exit::bad_input,
                  "--repair works on a SQLite store in its data folder, with no server running. In "
                  "PostgreSQL, use REINDEX.");
  }
  json::Value report = audit(options);
  if (json::member(report, "ok") != true)
    explaining_failures(place.runtime_options.folder.string(),
                        [&] { report = rebuild_indexes(DataFolder(place.runtime_options.folder)); });
  options.json
      ? print_json(json::write(report))
      : print_findings(report, "store",
                       "That is more than its indexes, so nothing was changed. `bailiff restore` a backup.");
  return json::member(report, "ok") == true ? Exit::ok : Exit::negative;
}

}  // namespace bailiff::cli
