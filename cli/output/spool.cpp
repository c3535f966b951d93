#include "cli/output/spool.hpp"

#include <array>
#include <cstdio>

#include <fcntl.h>
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "platform/processes.hpp"

namespace bailiff::cli {
namespace {

std::string temporary_folder() {
  const std::string named = own_variables()["TMPDIR"];
  return named.empty() ? "/tmp" : named;
}

[[noreturn]] void give_up() {
  const std::string why = system_message();
  throw Failure(Exit::unfinished,
                fmt::format("A temporary file in {} cannot be used: {}. Set TMPDIR to a folder with room for "
                            "the output.",
                            temporary_folder(), why));
}

}  // namespace

Spool::Spool() {
  std::string name = temporary_folder() + "/bailiff-XXXXXX";
  file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!file_ || unlink(name.c_str()) != 0) give_up();
}

void Spool::add(std::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const auto count = write(file_.get(), bytes.data(), bytes.size());
    if (count < 0) give_up();
    bytes.remove_prefix(count);
  }
}

void Spool::print() const {
  std::array<char, 65536> chunk{};
  for (std::size_t done = 0; done < size_;) {
    const auto count = pread(file_.get(), chunk.data(), chunk.size(), static_cast<off_t>(done));
    if (count <= 0) give_up();
    (void)std::fwrite(chunk.data(), 1, count, stdout);
    done += count;
  }
}

}  // namespace bailiff::cli
