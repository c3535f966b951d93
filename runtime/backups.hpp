#pragma once

#include "persistence/restoration.hpp"
#include "persistence/sqlite_backup.hpp"
#include "runtime/data_folder.hpp"

// Backups as files, and the way back from one. What fails throws StoreError or std::system_error.
namespace bailiff {

/// Writes the folder's SQLite store to `file`, which is then whole and synced, or else is not there.
sqlite::Backup back_up(const std::filesystem::path& folder, const std::filesystem::path& file);

/// What a restore or `store copy` has left in a data folder. No erasure reaches these.
[[nodiscard]] std::vector<std::filesystem::path> unused_stores_in(const std::filesystem::path& folder);

struct Restored {
  Restoration restoration;
  /// The report of an audit of the whole store.
  json::Value audit;
};

/// A backup, restored beside the folder's store. That is not touched before `take_over`, and without it this
/// leaves nothing behind. The caller has the folder's locks.
class RestoredCopy {
 public:
  RestoredCopy(const DataFolder& folder, const std::filesystem::path& backup,
               const std::vector<Consumer>& consumers);

  [[nodiscard]] const Restored& outcome() const { return outcome_; }

  /// Makes it the folder's store. Returns the folder to which the one before has gone, if there was one.
  std::optional<std::filesystem::path> take_over();

 private:
  /// A SQLite file that is removed, with its companions, unless it has been given another name.
  struct Draft {
    explicit Draft(std::filesystem::path given);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    std::filesystem::path file;
  };

  const DataFolder& folder_;
  Draft draft_;
  Restored outcome_;
};

/// For a database that PostgreSQL's own tools have taken back in time. No server may be serving it.
[[nodiscard]] Restored restore_in_place(const std::string& url, const std::vector<Consumer>& consumers);

}  // namespace bailiff
