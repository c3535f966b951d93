#include "cluster/basp_screen.hpp"

#include <caf/io/basp/header.hpp>

namespace bailiff::cluster {
namespace {

using caf::io::basp::header_size;
using caf::io::basp::message_type;

/// Several times the largest request or report.
constexpr std::size_t max_payload_bytes = std::size_t{128} << 20;

// Where a header has its fields.
constexpr std::size_t flags_at = 3;
constexpr std::size_t payload_size_at = 4;
constexpr std::size_t receiver_at = 24;

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = (value << 8) | static_cast<unsigned char>(byte);
  return value;
}

message_type type_of(std::string_view header) {
  return static_cast<message_type>(header.front());
}

std::size_t payload_size(std::string_view header) {
  return big_endian(header.substr(payload_size_at, sizeof(std::uint32_t)));
}

}  // namespace

std::optional<std::string> BaspScreen::pass(std::string_view bytes) {
  std::string passed;
  const auto take = [&bytes](std::size_t most) {
    const std::string_view taken = bytes.substr(0, most);
    bytes.remove_prefix(taken.size());
    return taken;
  };
  while (!bytes.empty()) {
    if (rest_ > 0) {
      const std::string_view taken = take(rest_);
      rest_ -= taken.size();
      if (passes_rest_) passed += taken;
      continue;
    }
    start_ += take(bytes_to_rule_on() - start_.size());
    if (start_.size() < bytes_to_rule_on()) continue;
    const Ruling ruling = rule();
    if (ruling == Ruling::refuse) return std::nullopt;
    passes_rest_ = ruling == Ruling::pass;
    rest_ = header_size + payload_size(start_) - start_.size();
    if (passes_rest_) passed += start_;
    start_.clear();
  }
  return passed;
}

std::size_t BaspScreen::bytes_to_rule_on() const {
  if (start_.size() < header_size) return header_size;
  const bool names_itself = type_of(start_) == message_type::client_handshake && handshake_;
  return header_size + std::min(payload_size(start_), names_itself ? handshake_->size() : 1);
}

BaspScreen::Ruling BaspScreen::rule() const {
  const std::string_view payload = std::string_view(start_).substr(header_size);
  if (handshake_ && payload_size(start_) > max_payload_bytes) return Ruling::refuse;
  switch (type_of(start_)) {
    case message_type::server_handshake: return handshake_ ? Ruling::refuse : Ruling::pass;
    case message_type::client_handshake:
      return !handshake_ || payload == *handshake_ ? Ruling::pass : Ruling::refuse;
    case message_type::direct_message: {
      // The payload starts with the number of actors that it is to be passed on to.
      const bool is_plain = start_[flags_at] == 0 && payload.starts_with('\0');
      return is_plain && big_endian(std::string_view(start_).substr(receiver_at, sizeof envoy_)) == envoy_
                 ? Ruling::pass
                 : Ruling::skip;
    }
    default: return Ruling::skip;
  }
}

}  // namespace bailiff::cluster
