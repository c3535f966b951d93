#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace bailiff::files {
namespace {

bool sync_file(const std::filesystem::path& file) {
  const Descriptor opened(open(file.c_str(), O_RDWR | O_CLOEXEC));
  return opened && fsync(opened.get()) == 0;
}

bool rename_unless_taken(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
  // NFS has no such flag.
  return errno == EINVAL && link(from, to) == 0 && unlink(from) == 0;
}

}  // namespace

void require(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path.string());
}

Descriptor open_private(const std::filesystem::path& file) {
  Descriptor opened(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  require(static_cast<bool>(opened), file);
  return opened;
}

Descriptor open_draft(const std::filesystem::path& file) {
  Descriptor opened(open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!opened && errno == ELOOP) return {};
  struct stat status{};
  require(opened && fstat(opened.get(), &status) == 0, file);
  return S_ISREG(status.st_mode) && status.st_nlink == 1 ? std::move(opened) : Descriptor();
}

Descriptor open_folder(const std::filesystem::path& folder) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(static_cast<bool>(opened), folder);
  return opened;
}

void publish(const std::filesystem::path& draft, const std::filesystem::path& file) {
  require(sync_file(draft) && ::rename(draft.c_str(), file.c_str()) == 0, file);
  sync_folder(absolute(file).parent_path());
}

void publish_new(const std::filesystem::path& draft, const std::filesystem::path& file) {
  require(sync_file(draft) && rename_unless_taken(draft.c_str(), file.c_str()), file);
  sync_folder(absolute(file).parent_path());
}

void sync_folder(const std::filesystem::path& folder) {
  const Descriptor opened = open_folder(folder);
  require(opened && fsync(opened.get()) == 0, folder);
}

bool has_content(const std::filesystem::path& file) {
  std::error_code absent;
  return file_size(file, absent) > 0 && !absent;
}

}  // namespace bailiff::files
