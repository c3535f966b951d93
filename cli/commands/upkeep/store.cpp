#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/deployment.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "persistence/postgres/url.hpp"
#include "persistence/store_copy.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

CopiedStore move_store(const DataFolder& folder, const std::string& url) {
  const FolderLocks locks = lock_folder(folder);
  // Work that was done there since would be missing from a second copy.
  if (const auto moved_to = DataFolder::store_elsewhere(folder.path())) {
    throw Failure(
        Exit::bad_input,
        fmt::format("The store of {} is in PostgreSQL already. Serve it with `bailiff serve --store {}`.",
                    folder.path().string(), text::shell_word(*moved_to)));
  }
  try {
    CopiedStore copied = copy_to_postgres(folder.prepare_store_file(), url);
    folder.note_store_elsewhere(without_password(url), copied.store_id);
    return copied;
  } catch (const StoreError& error) {
    throw Failure(Exit::unfinished, fmt::format("The store cannot be copied to {}: {}. It is still in {}.",
                                                without_password(url), error.what(), folder.path().string()));
  }
}

}  // namespace

Exit copy_store(const Options& options, const std::string& url) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input,
                  "store copy reads the data folder itself, so it takes no --server. Stop the server first.");
  check_store_url("store copy", url);
  const std::filesystem::path folder = find_existing_place(options).runtime_options.folder;
  CopiedStore copied;
  explaining_failures(folder.string(), [&] { copied = move_store(DataFolder(folder), url); });
  const std::string shown = text::repaired(without_password(url));
  if (options.json) {
    print_json(json::write(json::Object{{"store", shown},
                                        {"handoffs", copied.handoffs},
                                        {"receipts", copied.receipts},
                                        {"events", copied.events},
                                        {"sessions", copied.sessions},
                                        {"tokens", copied.tokens},
                                        {"journal_entries", copied.journal_entries}}));
    return Exit::ok;
  }
  print_line(fmt::format("Copied {}, {}, {}, {}, {} and {}.", count_of(copied.handoffs, "handoff"),
                         count_of(copied.receipts, "receipt"), count_of(copied.events, "event"),
                         count_of(copied.sessions, "session"), count_of(copied.tokens, "token"),
                         count_of(copied.journal_entries, "journal entry")));
  print_line("The SQLite file is kept, and no longer used. From now on:");
  print_line();
  print_line("  bailiff serve --store " + text::shell_word(shown));
  return Exit::ok;
}

}  // namespace bailiff::cli
