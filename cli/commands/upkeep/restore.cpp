#include <fmt/core.h>

#include "cli/commands/upkeep/check.hpp"
#include "cli/connection.hpp"
#include "cli/deployment.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "persistence/postgres/url.hpp"
#include "platform/text.hpp"
#include "runtime/folder/backups.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

bool is_sound(const Restored& restored) {
  return json::member(restored.audit, "ok") == true;
}

void check_room(const fs::path& folder, const RestoreOptions& how) {
  if (const auto url = DataFolder::store_elsewhere(folder)) {
    throw Failure(
        Exit::bad_input,
        fmt::format("The store of {} is in PostgreSQL. Restore the file to a new folder with --data, or "
                    "load a dump and run `bailiff restore --store {}`.",
                    folder.string(), text::shell_word(*url)));
  }
  if (std::error_code unreadable; exists(DataFolder::store_file(folder), unreadable) && !how.replace) {
    throw Failure(
        Exit::bad_input,
        fmt::format("{} has a store, which was left as it is. Name a new folder with --data, or add "
                    "--replace to set that store aside.",
                    folder.string()));
  }
}

std::vector<std::string> warnings_about(const Restoration& done) {
  std::vector<std::string> warnings{fmt::format(
      "All that happened {} is lost: later verdicts, receipts, checkpoints and spend. A question that "
      "is asked again may get another verdict, and a consumer may get a result again.",
      done.goes_back_to ? "after " + to_rfc3339(*done.goes_back_to) : "since the backup")};
  if (!done.sessions_cleaned.empty()) {
    warnings.push_back(fmt::format(
        "Copies of forgotten text were replaced with \"[erased]\" in the checkpoints of these sessions: {}.",
        text::head(text::joined(done.sessions_cleaned, ", "), 1000)));
  }
  if (done.knows_all_withdrawn) return warnings;
  warnings.emplace_back(
      "No later state of this store could be read whole, so text that was pruned or forgotten since is back. "
      "Erase it again.");
  if (!done.tokens.empty()) {
    warnings.push_back(
        fmt::format("Tokens that were revoked since work again, and later ones do not. These "
                    "work: {}. `bailiff token revoke NAME` ends one.",
                    text::head(text::joined(done.tokens, ", "), 1000)));
  }
  return warnings;
}

void report(const Options& options, const Restored& restored, const std::optional<fs::path>& set_aside) {
  const Restoration& done = restored.restoration;
  const auto warnings = warnings_about(done);
  if (options.json) {
    print_json(json::write(json::Object{
        {"goes_back_to", done.goes_back_to ? json::Value(to_rfc3339(*done.goes_back_to)) : json::Value()},
        {"attempts_released", done.attempts_released},
        {"effects_put_in_doubt", done.effects_put_in_doubt},
        {"without_result", done.without_result},
        {"tokens_revoked", done.tokens_revoked},
        {"texts_erased", done.texts_erased},
        {"tokens", json::array_of(done.tokens)},
        {"set_aside", set_aside ? json::Value(text::repaired(set_aside->string())) : json::Value()},
        {"audit", restored.audit},
        {"warnings", json::array_of(warnings)}}));
  } else {
    print_findings(restored.audit, "restored store", "Restore an earlier backup if you have one.");
    print_line(fmt::format("Old leases, links and cursors are void: {} released.",
                           count_of(done.attempts_released, "running attempt")));
    if (done.effects_put_in_doubt > 0)
      print_line(fmt::format("In doubt: {}, which `bailiff effects --in-doubt` lists for you to settle.",
                             count_of(done.effects_put_in_doubt, "effect")));
    if (done.tokens_revoked + done.texts_erased > 0)
      print_line(fmt::format("As in the later store, revoked {} and erased {}.",
                             count_of(done.tokens_revoked, "token"), count_of(done.texts_erased, "text")));
    if (set_aside) print_line("The store that was there is now in " + set_aside->string() + ".");
    flush_output();
  }
  for (const std::string& warning : warnings) notify("Warning: " + warning);
}

Exit restore_file(const Options& options, const RestoreOptions& how, const RuntimeOptions& runtime_options) {
  std::error_code unreadable;
  if (!fs::is_regular_file(how.file, unreadable))
    throw Failure(Exit::bad_input,
                  fmt::format("{} is not a file. Name one that `bailiff backup` wrote.", how.file));
  check_room(runtime_options.folder, how);
  const DataFolder folder(runtime_options.folder);
  const FolderLocks locks = lock_folder(folder);
  check_room(runtime_options.folder, how);
  RestoredCopy copy(folder, how.file, runtime_options.config.consumers);
  if (!is_sound(copy.outcome()) && !how.allow_damage) {
    if (options.json) {
      print_json(json::write(json::Object{{"audit", copy.outcome().audit}}));
    } else {
      print_findings(copy.outcome().audit, "backup",
                     "Nothing was restored. Use an earlier one, or add --allow-damage to take it as it is.");
    }
    return Exit::negative;
  }
  report(options, copy.outcome(), copy.take_over());
  return is_sound(copy.outcome()) ? Exit::ok : Exit::negative;
}

Exit restore_database(const Options& options, const std::string& url, const RuntimeOptions& runtime_options) {
  check_store_url("--store", url);
  const Restored restored = restore_in_place(url, runtime_options.config.consumers);
  report(options, restored, std::nullopt);
  return is_sound(restored) ? Exit::ok : Exit::negative;
}

}  // namespace

Exit restore(const Options& options, const RestoreOptions& how) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input,
                  "restore works on the store itself, so it takes no --server. Stop the server first.");
  if (how.file.empty() && !how.store)
    throw Failure(Exit::bad_input,
                  "Name the backup: bailiff restore FILE. For PostgreSQL, give --store URL.");
  const RuntimeOptions runtime_options = find_place(options).runtime_options;
  try {
    return how.store ? restore_database(options, *how.store, runtime_options)
                     : restore_file(options, how, runtime_options);
  } catch (const StoreError& error) {
    throw Failure(
        error.fault() == StoreFault::unavailable ? Exit::unfinished : Exit::bad_input,
        fmt::format("{} cannot be restored: {}.",
                    how.store ? "The store in " + without_password(*how.store) : how.file, error.what()));
  } catch (const std::system_error& error) {
    throw Failure(Exit::bad_input,
                  fmt::format("The data folder cannot be used: {}. Mend that, or name another with --data.",
                              error.what()));
  }
}

}  // namespace bailiff::cli
