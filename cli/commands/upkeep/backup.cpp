#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/outputs.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "runtime/folder/backups.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

void check_destination(const fs::path& file) {
  std::error_code unreadable;
  if (file == "-" || !file.has_filename() || is_directory(file, unreadable))
    throw Failure(Exit::bad_input, "backup takes the name of a new file, such as backups/monday.db.");
  if (exists(symlink_status(file, unreadable)))
    throw Failure(
        Exit::bad_input,
        fmt::format("{} is there already, and a backup replaces nothing. Name a new file.", file.string()));
}

}  // namespace

Exit backup(const Options& options, const std::string& file) {
  if (!options.server.empty())
    throw Failure(
        Exit::bad_input,
        "backup reads the data folder itself, so it takes no --server. Run it where the server runs, "
        "which need not stop.");
  const fs::path folder = find_existing_place(options).runtime_options.folder;
  if (const auto url = DataFolder::store_elsewhere(folder)) {
    throw Failure(
        Exit::bad_input,
        fmt::format("The store of {} is in PostgreSQL, so use its own tool, which needs no stop either: "
                    "pg_dump --schema bailiff --format custom --file {} {}",
                    folder.string(), text::shell_word(file), text::shell_word(*url)));
  }
  check_destination(file);
  check_output(options, "backup", file);
  sqlite::Backup made;
  try {
    made = back_up(folder, file);
  } catch (const StoreError& error) {
    throw Failure(error.fault() == StoreFault::newer_format ? Exit::bad_input : Exit::unfinished,
                  fmt::format("No backup of the store in {} was made: {}.", folder.string(), error.what()));
  } catch (const std::system_error& error) {
    throw Failure(Exit::bad_input,
                  fmt::format("{} cannot be written: {}. Name a file in a folder that you can write to.",
                              file, error.code().message()));
  }
  if (options.json) {
    print_json(json::write(json::Object{{"backup", text::repaired(file)},
                                        {"bytes", fs::file_size(file)},
                                        {"store_id", made.store_id},
                                        {"handoffs", made.handoffs},
                                        {"journal_entries", made.journal_entries}}));
  } else {
    print_line(fmt::format("Backed up {} and {} to {}.", count_of(made.handoffs, "handoff"),
                           count_of(made.journal_entries, "journal entry"), file));
    print_line("It holds every text, private ones too. `bailiff restore` brings it back.");
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
