#include "runtime/folder/data_folder.hpp"

#include <fstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "persistence/store.hpp"
#include "platform/files.hpp"
#include "runtime/folder/store_endings.hpp"

namespace bailiff {
namespace {

using files::has_content;
using files::open_private;
using files::require;

constexpr const char* store_name = "bailiff.db";
constexpr const char* elsewhere_name = "store.url";
constexpr const char* lock_name = "lock";
constexpr const char* server_lock_name = "server.lock";
constexpr const char* socket_name = "control.sock";
/// SQLite opens no file whose path has more than 504.
constexpr std::size_t max_path_bytes = 490;

// A socket's path is limited to 107 bytes, so the folder is reached through its descriptor.
sockaddr_un socket_address(const Descriptor& folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", folder.get(),
                   socket_name);
  return address;
}

bool note_holder(const Descriptor& lock) {
  const std::string note = fmt::format("{:<10}\n", getpid());
  return pwrite(lock.get(), note.data(), note.size(), 0) == std::ssize(note);
}

Descriptor new_socket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

DataFolder::DataFolder(std::filesystem::path path) : path_(std::move(path)) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  if (const std::size_t size = weakly_canonical(absolute(path_)).native().size(); size > max_path_bytes) {
    throw std::system_error(
        std::make_error_code(std::errc::filename_too_long),
        fmt::format("its full path has {} bytes, and the limit is {}", size, max_path_bytes));
  }
  const auto parent = absolute(path_).parent_path();
  create_directories(parent);
  if (mkdir(path_.c_str(), 0700) == 0) {
    std::ofstream(path_ / ".gitignore") << "*\n";
    // Or a power cut could take the folder, and every commit in it.
    files::sync_folder(parent);
  } else {
    require(errno == EEXIST, path_);
  }
  folder_ = files::open_folder(path_);
}

bool DataFolder::has_store(const std::filesystem::path& path) {
  std::error_code unreadable;
  return exists(path / store_name, unreadable) || unreadable || store_elsewhere(path) ||
         has_content(path / lock_name);
}

std::filesystem::path DataFolder::store_file(const std::filesystem::path& path) {
  return absolute(path / store_name);
}

std::vector<std::filesystem::path> DataFolder::own_files(const std::filesystem::path& path) {
  std::vector files{path / elsewhere_name,
                    path / lock_name,
                    path / server_lock_name,
                    path / socket_name,
                    path / "admin.token",
                    path / store_name,
                    path / fmt::format("{}{}", store_name, restoring_ending)};
  for (const char* ending : companion_endings)
    files.push_back(path / fmt::format("{}{}", store_name, ending));
  return files;
}

std::optional<std::string> DataFolder::store_elsewhere(const std::filesystem::path& path) {
  std::ifstream file(path / elsewhere_name);
  if (!file) return std::nullopt;
  std::string url;
  std::getline(file, url);
  return url;
}

std::filesystem::path DataFolder::elsewhere_file() const {
  return path_ / elsewhere_name;
}

std::optional<std::string> DataFolder::id_elsewhere() const {
  std::ifstream file(elsewhere_file());
  std::string url;
  std::string id;
  return std::getline(file, url) && file >> id ? std::optional(id) : std::nullopt;
}

bool DataFolder::has_store_file() const {
  return exists(path_ / store_name);
}

Descriptor DataFolder::try_lock() const {
  Descriptor lock = open_private(path_ / lock_name);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    require(errno == EWOULDBLOCK, path_ / lock_name);
    return {};
  }
  // The number is only for messages.
  if (has_had_a_store()) note_holder(lock);
  return lock;
}

bool DataFolder::has_had_a_store() const {
  return has_content(path_ / lock_name);
}

void DataFolder::note_that_it_has_a_store() const {
  if (has_had_a_store()) return;
  const Descriptor lock = open_private(path_ / lock_name);
  require(note_holder(lock) && fsync(lock.get()) == 0, path_ / lock_name);
}

Descriptor DataFolder::try_server_lock() const {
  Descriptor lock = open_private(path_ / server_lock_name);
  return flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor();
}

bool DataFolder::has_server() const {
  const Descriptor lock(openat(folder_.get(), server_lock_name, O_RDONLY | O_CLOEXEC));
  return lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0;
}

std::string DataFolder::holder() const {
  pid_t pid = 0;
  std::ifstream(path_ / lock_name) >> pid;
  return pid > 0 ? fmt::format("process {}", pid) : "another process";
}

std::filesystem::path DataFolder::prepare_store_file() const {
  if (has_had_a_store() && !has_content(path_ / store_name)) {
    throw StoreError(StoreFault::damaged, fmt::format("{} is {}, though this folder has had a store",
                                                      store_name, has_store_file() ? "empty" : "missing"));
  }
  // SQLite gives its other files the mode of this one.
  open_private(path_ / store_name);
  return store_file(path_);
}

Descriptor DataFolder::listen() const {
  Descriptor listener = new_socket();
  const sockaddr_un address = socket_address(folder_);
  unlinkat(folder_.get(), socket_name, 0);
  require(listener &&
              bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
              fchmodat(folder_.get(), socket_name, 0600, 0) == 0 && ::listen(listener.get(), SOMAXCONN) == 0,
          path_ / socket_name);
  return listener;
}

Descriptor DataFolder::connect() const {
  Descriptor connection = new_socket();
  const sockaddr_un address = socket_address(folder_);
  if (!connection ||
      ::connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return {};
  return connection;
}

void DataFolder::write_admin_token(const std::string& secret) const {
  write_line(admin_token_file(), secret);
}

std::filesystem::path DataFolder::write_way_to(const std::string& address) const {
  std::filesystem::path file = absolute(path_ / "view.html");
  write_line(file, R"(<!doctype html><title>bailiff</title><meta http-equiv="refresh" content="0; url=)" +
                       address + R"(">)");
  return file;
}

void DataFolder::note_store_elsewhere(const std::string& url, const std::string& id) const {
  if (store_elsewhere(path_) != url || id_elsewhere() != id) write_line(elsewhere_file(), url + "\n" + id);
}

// By way of a new file, as one that is there may be open to others, and a crash must leave one or the other.
void DataFolder::write_line(const std::filesystem::path& file, const std::string& text) {
  const std::filesystem::path draft = file.string() + ".new";
  unlink(draft.c_str());
  const Descriptor opened = open_private(draft);
  const std::string line = text + "\n";
  require(write(opened.get(), line.data(), line.size()) == std::ssize(line), file);
  files::publish(draft, file);
}

}  // namespace bailiff
