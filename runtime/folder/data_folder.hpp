#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "platform/descriptor.hpp"

namespace bailiff {

/// The folder that holds a store, the lock that lets one process at a time write to it, and the socket on
/// which that process answers the others. What fails here throws std::system_error.
class DataFolder {
 public:
  /// Creates it if need be, for its owner's eyes only.
  explicit DataFolder(std::filesystem::path path);

  /// Also if it has had one, whose file has gone.
  [[nodiscard]] static bool has_store(const std::filesystem::path& path);

  /// Its SQLite file, whether or not that is there.
  [[nodiscard]] static std::filesystem::path store_file(const std::filesystem::path& path);

  /// All that a store may keep in the folder, whether or not they are there.
  [[nodiscard]] static std::vector<std::filesystem::path> own_files(const std::filesystem::path& path);

  /// Where the folder's store is, if that is in PostgreSQL. A SQLite file beside it has been left behind.
  [[nodiscard]] static std::optional<std::string> store_elsewhere(const std::filesystem::path& path);

  /// The id of that store.
  [[nodiscard]] std::optional<std::string> id_elsewhere() const;
  /// Whether it has a SQLite file, in use or not.
  [[nodiscard]] bool has_store_file() const;

  /// The lock, unless another process has it. It lasts as long as the descriptor, and ends with a crash too.
  [[nodiscard]] Descriptor try_lock() const;

  /// A second lock, by which a server asks any other holder to leave, and keeps other servers out.
  [[nodiscard]] Descriptor try_server_lock() const;
  [[nodiscard]] bool has_server() const;

  /// Who last took the lock, such as "process 4242"; for messages only.
  [[nodiscard]] std::string holder() const;

  /// Its lock file is empty until then, so that a crash before a store is made is not taken for its loss.
  [[nodiscard]] bool has_had_a_store() const;

  // These five are for the holder of the lock.
  void note_that_it_has_a_store() const;
  /// Throws StoreError if that is missing or empty, though the folder has had a store.
  [[nodiscard]] std::filesystem::path prepare_store_file() const;
  [[nodiscard]] Descriptor listen() const;
  void write_admin_token(const std::string& secret) const;
  void note_store_elsewhere(const std::string& url, const std::string& id) const;

  /// Writes a page that leads to `address`, and returns its path. A browser is started with that, since
  /// every user can read a command line.
  [[nodiscard]] std::filesystem::path write_way_to(const std::string& address) const;

  /// A connection to the holder, unless it is not listening.
  [[nodiscard]] Descriptor connect() const;

  [[nodiscard]] std::filesystem::path admin_token_file() const { return path_ / "admin.token"; }
  [[nodiscard]] std::filesystem::path elsewhere_file() const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  static void write_line(const std::filesystem::path& file, const std::string& text);

  std::filesystem::path path_;
  Descriptor folder_;
};

}  // namespace bailiff
