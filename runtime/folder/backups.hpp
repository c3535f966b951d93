#pragma once

#include "persistence/restoration.hpp"
#include "persistence/sqlite/backup.hpp"
#include "runtime/folder/data_folder.hpp"

// Backups as files, and the way back from one. What fails throws StoreError or std::system_error.
namespace bailiff {

/// Writes the folder's SQLite store to `file`, which is then whole and synced, or else is not there.
sqlite::Backup back_up(const std::filesystem::path& folder, const std::filesystem::path& file);

/// What a restore or `store copy` has left in a data folder. No erasure reaches these.
[[nodiscard]] std::vector<std::filesystem::path> unused_stores_in(const std::filesystem::path& folder);

/// Whether one of those holds text about a resource, or cannot be read.
[[nodiscard]] bool may_have_text_of(const std::filesystem::path& unused_store,
                                    const std::string& resource_id);

struct Restored {
  Restoration restoration;
  /// The report of an audit of the whole store.
  json::Value audit;
};

/// A store that is made and audited beside the folder's own. That is not touched before `take_over`, and
/// without it this leaves nothing behind. The caller has the folder's locks.
class RestoredCopy {
 public:
  /// From a backup, less what the folder's stores know to have been revoked or erased since.
  RestoredCopy(const DataFolder& folder, const std::filesystem::path& backup,
               const std::vector<Consumer>& consumers);

  /// From the rows of the folder's own store, with new indexes.
  explicit RestoredCopy(const DataFolder& folder);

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

  void check_finished() const;

  const DataFolder& folder_;
  Draft draft_;
  Restored outcome_;
};

/// For a database that PostgreSQL's own tools have taken back in time. No server may be serving it.
[[nodiscard]] Restored restore_in_place(const std::string& url, const std::vector<Consumer>& consumers);

}  // namespace bailiff
