#include "runtime/folder/folder_locks.hpp"

#include <thread>

#include <fmt/core.h>

#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace bailiff {
namespace {

constexpr Millis glance = 100ms;
/// Long enough for a server that has just been killed to let go.
constexpr Millis patience_with_server = 2s;
/// Long enough for any other holder to finish its calls, and leave.
constexpr Millis patience_with_holder = 40s;

Descriptor lock(const DataFolder& folder, Descriptor (DataFolder::*try_once)() const, Millis patience,
                const std::function<bool()>& gives_up) {
  for (Millis waited{}; waited < patience && !(gives_up && gives_up()); waited += glance) {
    if (Descriptor held = (folder.*try_once)()) return held;
    if (waited == patience_with_server)
      log::info("waiting for {} to hand the data folder over", folder.holder());
    std::this_thread::sleep_for(glance);
  }
  throw FolderLocks::Held(fmt::format("{} is held by {}, and a data folder has one server.",
                                      folder.path().string(), folder.holder()));
}

}  // namespace

FolderLocks::FolderLocks(const DataFolder& folder, const std::function<bool()>& gives_up)
    : as_server(lock(folder, &DataFolder::try_server_lock, patience_with_server, gives_up)),
      as_holder(lock(folder, &DataFolder::try_lock, patience_with_holder, gives_up)) {}

}  // namespace bailiff
