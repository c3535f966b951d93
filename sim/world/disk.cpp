#include "sim/world/disk.hpp"

#include <atomic>
#include <cstring>
#include <map>
#include <vector>

#include <fmt/core.h>
#include <sqlite3.h>

#include "persistence/sqlite/database.hpp"

namespace bailiff::sim {
namespace {

constexpr std::size_t sector_bytes = 512;
constexpr std::size_t usual_file_bytes = std::size_t{5} << 20;

class File {
 public:
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  void write(std::size_t offset, std::string_view content) {
    remember(offset, content.size());
    put(offset, content);
  }

  void truncate(std::size_t size) {
    remember(size, std::string::npos).is_truncation = true;
    bytes_.resize(size);
  }

  void sync() { unsynced_.clear(); }

  void lose_power(Dice& dice, Disk::Damage& damage) {
    for (auto edit = unsynced_.rbegin(); edit != unsynced_.rend(); ++edit) {
      if (!edit->is_truncation) edit->content = bytes_.substr(edit->offset, edit->length);
      bytes_.resize(edit->size_before);
      if (!edit->replaced.empty()) put(edit->offset, edit->replaced);
    }
    // Sometimes nothing lands, sometimes nearly all, so that a commit may survive whole but for one sector.
    const std::size_t percent_kept = dice.pick({0, 50, 90, 99, 100});
    for (const Edit& edit : std::exchange(unsynced_, {})) redo(edit, percent_kept, dice, damage);
  }

 private:
  struct Edit {
    std::size_t offset = 0;
    std::size_t length = 0;
    std::size_t size_before = 0;
    std::string replaced;
    /// Read back when the power is lost, which few writes live to see.
    std::string content;
    bool is_truncation = false;
  };

  Edit& remember(std::size_t offset, std::size_t length) {
    return unsynced_.emplace_back(
        Edit{offset, length, bytes_.size(), bytes_.substr(std::min(offset, bytes_.size()), length)});
  }

  void put(std::size_t offset, std::string_view content) {
    bytes_.reserve(usual_file_bytes);
    if (bytes_.size() < offset) bytes_.resize(offset);
    bytes_.replace(offset, content.size(), content);
  }

  void redo(const Edit& edit, std::size_t percent_kept, Dice& dice, Disk::Damage& damage) {
    if (edit.is_truncation) return dice.below(100) < percent_kept ? bytes_.resize(edit.offset) : void();
    std::size_t kept = 0;
    for (std::size_t done = 0; done < edit.content.size();) {
      const auto sector =
          std::string_view(edit.content).substr(done, sector_bytes - (edit.offset + done) % sector_bytes);
      if (dice.below(100) < percent_kept) {
        put(edit.offset + done, sector);
        kept += sector.size();
      }
      done += sector.size();
    }
    if (kept < edit.content.size()) ++(kept == 0 ? damage.lost : damage.torn);
  }

  std::string bytes_;
  std::vector<Edit> unsynced_;
};

}  // namespace

struct Disk::Parts {
  /// The answer may take the disk away.
  bool refuses(Access access) { return !is_reachable || fails(access) || !is_reachable; }

  Dice& dice;
  std::function<bool(Access)> fails;
  std::string name;
  sqlite3_vfs vfs{};
  std::map<std::string, std::shared_ptr<File>> files;
  bool is_full = false;
  bool is_reachable = true;
};

namespace {

/// An open file. SQLite allocates it, and knows only its first member.
struct Handle : sqlite3_file {
  Disk::Parts& disk;
  std::shared_ptr<File> file;
  /// The WAL's index. With one connection at a time, it need not be shared.
  std::vector<std::vector<char>> regions;
};

Handle& handle_of(sqlite3_file* file) {
  return *static_cast<Handle*>(file);
}

Disk::Parts& disk_of(sqlite3_vfs* vfs) {
  return *static_cast<Disk::Parts*>(vfs->pAppData);
}

int read_file(sqlite3_file* opened, void* into, int count, sqlite3_int64 offset) {
  const Handle& handle = handle_of(opened);
  if (handle.disk.refuses(Disk::Access::read)) return SQLITE_IOERR_READ;
  const std::string& bytes = handle.file->bytes();
  const std::size_t copied =
      bytes.copy(static_cast<char*>(into), count, std::min<std::size_t>(offset, bytes.size()));
  std::memset(static_cast<char*>(into) + copied, 0, count - copied);
  return std::cmp_equal(copied, count) ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

int write_file(sqlite3_file* opened, const void* from, int count, sqlite3_int64 offset) {
  const Handle& handle = handle_of(opened);
  const std::string_view content(static_cast<const char*>(from), count);
  if (handle.disk.is_full && offset + count > std::ssize(handle.file->bytes())) return SQLITE_FULL;
  const bool fails = handle.disk.refuses(Disk::Access::write);
  if (handle.disk.is_reachable)
    handle.file->write(offset, content.substr(0, fails ? handle.disk.dice.below(count) : count));
  return fails ? SQLITE_IOERR_WRITE : SQLITE_OK;
}

int truncate_file(sqlite3_file* opened, sqlite3_int64 size) {
  const Handle& handle = handle_of(opened);
  if (handle.disk.refuses(Disk::Access::write)) return SQLITE_IOERR_TRUNCATE;
  handle.file->truncate(size);
  return SQLITE_OK;
}

int sync_file(sqlite3_file* opened, int /*flags*/) {
  const Handle& handle = handle_of(opened);
  if (handle.disk.refuses(Disk::Access::sync)) return SQLITE_IOERR_FSYNC;
  handle.file->sync();
  return SQLITE_OK;
}

int map_region(sqlite3_file* opened, int number, int size, int may_extend, void volatile** region) {
  auto& regions = handle_of(opened).regions;
  while (may_extend != 0 && std::ssize(regions) <= number) regions.emplace_back(size);
  *region = number < std::ssize(regions) ? regions[number].data() : nullptr;
  return SQLITE_OK;
}

constexpr sqlite3_io_methods file_methods{
    .iVersion = 2,
    .xClose = [](sqlite3_file* opened) { return std::destroy_at(&handle_of(opened)), SQLITE_OK; },
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = sync_file,
    .xFileSize =
        [](sqlite3_file* opened, sqlite3_int64* size) {
          return *size = std::ssize(handle_of(opened).file->bytes()), SQLITE_OK;
        },
    .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xCheckReservedLock = [](sqlite3_file*, int* is_locked) { return *is_locked = 0, SQLITE_OK; },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return int{sector_bytes}; },
    // As on Linux.
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = map_region,
    .xShmLock = [](sqlite3_file*, int, int, int) { return SQLITE_OK; },
    .xShmBarrier = [](sqlite3_file*) {},
    .xShmUnmap = [](sqlite3_file* opened, int) { return handle_of(opened).regions.clear(), SQLITE_OK; }};

int open_file(sqlite3_vfs* vfs, const char* name, sqlite3_file* opened, int flags, int* given_flags) {
  Disk::Parts& disk = disk_of(vfs);
  opened->pMethods = nullptr;
  if (!disk.is_reachable) return SQLITE_CANTOPEN;
  auto file = std::make_shared<File>();
  if (name != nullptr) file = disk.files.try_emplace(name, file).first->second;
  new (opened) Handle{{&file_methods}, disk, std::move(file)};
  if (given_flags != nullptr) *given_flags = flags;
  return SQLITE_OK;
}

int remove_file(sqlite3_vfs* vfs, const char* name, int /*sync_folder*/) {
  if (!disk_of(vfs).is_reachable) return SQLITE_IOERR_DELETE;
  disk_of(vfs).files.erase(name);
  return SQLITE_OK;
}

int find_file(sqlite3_vfs* vfs, const char* name, int /*flags*/, int* exists) {
  const auto found = disk_of(vfs).files.find(name);
  *exists = found != disk_of(vfs).files.end() && !found->second->bytes().empty() ? 1 : 0;
  return SQLITE_OK;
}

}  // namespace

Disk::Disk(Dice& dice, std::function<bool(Access)> fails)
    : parts_(std::make_unique<Parts>(Parts{dice, std::move(fails)})) {
  sqlite::configure_library();
  // SQLite keeps one list of these for all threads.
  static std::atomic<std::uint64_t> made = 0;
  parts_->name = fmt::format("simulated-{}", ++made);
  sqlite3_vfs& vfs = parts_->vfs;
  vfs = *sqlite3_vfs_find(nullptr);
  vfs.iVersion = 2;
  vfs.szOsFile = sizeof(Handle);
  vfs.zName = parts_->name.c_str();
  vfs.pAppData = parts_.get();
  vfs.xOpen = open_file;
  vfs.xDelete = remove_file;
  vfs.xAccess = find_file;
  vfs.xFullPathname = [](sqlite3_vfs*, const char* name, int room, char* path) {
    sqlite3_snprintf(room, path, "%s", name);
    return SQLITE_OK;
  };
  vfs.xSleep = [](sqlite3_vfs*, int microseconds) { return microseconds; };
  sqlite3_vfs_register(&vfs, 0);
}

Disk::~Disk() {
  sqlite3_vfs_unregister(&parts_->vfs);
}

const std::string& Disk::vfs_name() const {
  return parts_->name;
}

void Disk::set_full(bool is_full) {
  parts_->is_full = is_full;
}

void Disk::set_reachable(bool is_reachable) {
  parts_->is_reachable = is_reachable;
}

Disk::Damage Disk::lose_power() {
  Damage damage;
  for (const auto& [name, file] : parts_->files) file->lose_power(parts_->dice, damage);
  return damage;
}

}  // namespace bailiff::sim
