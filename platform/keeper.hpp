#pragma once

#include <array>
#include <cstddef>

namespace bailiff {

/// One call. It comes to a keeper as a message, with these descriptors in this order: the child's input,
/// output and errors; a socket to the server; and a file of strings.
///
/// A byte on that socket asks for a stop, and its end means that the server has died. The strings end with
/// NUL: the program; its working folder; the folder around or equal to that, which the keeper removes last;
/// the arguments; and the environment.
struct KeeperOrders {
  using Descriptors = std::array<int, 5>;

  std::size_t bytes = 0;
  std::size_t arguments = 0;
  std::size_t variables = 0;
};

/// Sent on the control socket as soon as the child has ended. The first one counts. The socket closes once
/// all that the child started has gone too.
struct KeeperReport {
  /// If the program could not be started, the `errno`.
  int start_error = 0;
  int wait_status = 0;
  bool was_told_to_stop = false;
};

/// Turns a freshly forked process into a keeper, of one child at a time.
///
/// The kernel can kill a child when its parent dies, but not the child's children. So each child has a keeper
/// between it and the server, which adopts all its orphans and outlives the server just long enough to end
/// them. Every signal must be blocked.
///
/// Its orders come on `socket`. After each call it sends a byte there if it will take another, and else ends.
[[noreturn]] void become_keeper(int socket);

}  // namespace bailiff
