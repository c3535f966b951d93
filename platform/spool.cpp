#include "platform/spool.hpp"

#include <stdexcept>

#include <fcntl.h>
#include <fmt/core.h>

#include "platform/processes.hpp"

namespace bailiff {
namespace {

constexpr std::size_t spool_piece_bytes = std::size_t{1} << 20;

std::string temporary_folder() {
  const std::string named = own_variables()["TMPDIR"];
  return named.empty() ? "/tmp" : named;
}

[[noreturn]] void give_up_spooling() {
  const std::string why = system_message();
  throw std::runtime_error(
      fmt::format("A temporary file in {} cannot be used: {}. Set TMPDIR to a folder with room.",
                  temporary_folder(), why));
}

}  // namespace

void Spool::add(std::string_view bytes) {
  if (latest_.append(bytes).size() < spool_piece_bytes) return;
  if (!file_) {
    std::string name = temporary_folder() + "/bailiff-XXXXXX";
    file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!file_ || unlink(name.c_str()) != 0) give_up_spooling();
  }
  for (std::string_view rest = latest_; !rest.empty();) {
    const auto count = write(file_.get(), rest.data(), rest.size());
    if (count < 0) give_up_spooling();
    rest.remove_prefix(count);
  }
  in_file_ += latest_.size();
  latest_.clear();
}

std::string Spool::read(std::size_t start, std::size_t end) const {
  std::string bytes(std::min(end, in_file_) - std::min(start, in_file_), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const auto count =
        pread(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(start + done));
    if (count <= 0) give_up_spooling();
    done += count;
  }
  if (end > in_file_) bytes.append(latest_, start + bytes.size() - in_file_, end - start - bytes.size());
  return bytes;
}

void Spool::read(const std::function<void(std::string_view)>& take) const {
  for (std::size_t start = 0; start < size(); start += spool_piece_bytes)
    take(read(start, std::min(start + spool_piece_bytes, size())));
}

}  // namespace bailiff
