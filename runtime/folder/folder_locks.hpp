#pragma once

#include <functional>
#include <stdexcept>

#include "runtime/folder/data_folder.hpp"

namespace bailiff {

/// Has any command but a server hand the folder over, and keeps all others out.
struct FolderLocks {
  struct Held : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// Throws Held if a server has the folder, if a command keeps it too long, or once `gives_up`.
  explicit FolderLocks(const DataFolder& folder, const std::function<bool()>& gives_up = {});

  Descriptor as_server;
  Descriptor as_holder;
};

}  // namespace bailiff
