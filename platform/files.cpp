#include "platform/files.hpp"

#include <fcntl.h>

namespace bailiff::files {

void require(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path.string());
}

Descriptor open_private(const std::filesystem::path& file) {
  Descriptor opened(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  require(static_cast<bool>(opened), file);
  return opened;
}

Descriptor open_folder(const std::filesystem::path& folder) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(static_cast<bool>(opened), folder);
  return opened;
}

void publish(const std::filesystem::path& draft, const std::filesystem::path& file) {
  const Descriptor opened(open(draft.c_str(), O_RDWR | O_CLOEXEC));
  require(opened && fsync(opened.get()) == 0 && ::rename(draft.c_str(), file.c_str()) == 0, file);
  sync_folder(absolute(file).parent_path());
}

void sync_folder(const std::filesystem::path& folder) {
  require(fsync(open_folder(folder).get()) == 0, folder);
}

}  // namespace bailiff::files
