#include "platform/keeper_pool.hpp"

#include <cerrno>
#include <cstring>
#include <system_error>

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace bailiff {
namespace {

bool send_orders(int socket, KeeperOrders orders, const KeeperOrders::Descriptors& descriptors) {
  iovec body{&orders, sizeof orders};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> enclosed{};
  const cmsghdr header{CMSG_LEN(sizeof descriptors), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(enclosed.data(), &header, sizeof header);
  std::memcpy(enclosed.data() + CMSG_LEN(0), descriptors.data(), sizeof descriptors);
  const msghdr message{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = enclosed.data(), .msg_controllen = enclosed.size()};
  return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

void dismiss(KeeperPool::Member& keeper) {
  // Unlike a close, this reaches it while a keeper that has just been forked still has a copy of the socket.
  shutdown(keeper.socket.get(), SHUT_RDWR);
  while (waitpid(keeper.pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

void KeeperPool::dismiss_all() {
  const std::lock_guard lock(mutex_);
  for (Member& keeper : std::exchange(idle_, {})) dismiss(keeper);
}

KeeperPool::Member KeeperPool::give(KeeperOrders orders, const KeeperOrders::Descriptors& descriptors) {
  for (std::unique_lock lock(mutex_); !idle_.empty(); lock.lock()) {
    Member keeper = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (send_orders(keeper.socket.get(), orders, descriptors)) return keeper;
    dismiss(keeper);
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  Member keeper{.socket = Descriptor(ends[0])};
  const Descriptor its_end(ends[1]);
  // The orders are there before it is, so it cannot tire of waiting for them.
  if (send_orders(keeper.socket.get(), orders, descriptors)) keeper.pid = fork();
  if (keeper.pid == 0) become_keeper(its_end.get());
  if (keeper.pid < 0) throw std::system_error(errno, std::generic_category());
  return keeper;
}

void KeeperPool::take_back(Member keeper) {
  char byte = 0;
  ssize_t size = 0;
  do {
    size = recv(keeper.socket.get(), &byte, 1, 0);
  } while (size < 0 && errno == EINTR);
  if (size <= 0) return dismiss(keeper);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(keeper));
}

}  // namespace bailiff
