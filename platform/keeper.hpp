#pragma once

namespace bailiff {

/// What a keeper needs, prepared before the fork because it may not allocate.
struct KeeperOrders {
  const char* program;
  char* const* arguments;
  char* const* environment;
  /// The child's working folder, and the one around or equal to it, which the keeper removes last.
  const char* folder;
  const char* scratch;
  int input;
  int output;
  int errors;
  /// A socket to the server. A byte on it asks for a stop, and its end means that the server has died.
  int control;
};

/// Sent on the control socket as soon as the child has ended. The first one counts. The socket closes once
/// all that the child started has gone too.
struct KeeperReport {
  /// If the program could not be started, the `errno`.
  int start_error = 0;
  int wait_status = 0;
  bool was_told_to_stop = false;
};

/// Turns a freshly forked process into the keeper of one child.
///
/// The kernel can kill a child when its parent dies, but not the child's children. So each child has a keeper
/// between it and the server, which adopts all its orphans and outlives the server just long enough to end
/// them. Every signal must be blocked.
[[noreturn]] void become_keeper(const KeeperOrders& orders);

}  // namespace bailiff
