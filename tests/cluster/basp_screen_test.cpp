#include "cluster/basp_screen.hpp"

#include <caf/binary_serializer.hpp>
#include <caf/io/basp/header.hpp>
#include <catch2/catch.hpp>

namespace bailiff::test {
namespace {

using caf::io::basp::header;
using enum caf::io::basp::message_type;

constexpr caf::actor_id envoy = 7;
constexpr std::string_view words("\0words", 6);

std::string bytes_of(header head, std::string_view payload) {
  std::vector<char> bytes;
  (void)caf::binary_serializer(nullptr, bytes)(head);
  return std::string(bytes.begin(), bytes.end()).append(payload);
}

std::string message(caf::io::basp::message_type type, std::string_view payload, caf::actor_id to = 0,
                    std::uint8_t flags = 0) {
  return bytes_of({type, flags, static_cast<std::uint32_t>(payload.size()), 0, 1, to}, payload);
}

}  // namespace

TEST_CASE("a peer's messages reach only its own envoy, however they are cut up") {
  const std::string hello = message(client_handshake, "node-1");
  const std::string own = message(direct_message, words, envoy);
  const std::string stream =
      hello + message(direct_message, words, envoy + 1) + own + message(routed_message, words, envoy) +
      message(heartbeat, "") + message(direct_message, words, envoy, header::named_receiver_flag) +
      message(direct_message, "\1passed on", envoy) + message(down_message, words) + own;
  const std::size_t piece = GENERATE(1, 5, 32, 33, 1000);
  cluster::BaspScreen screen(envoy, "node-1");
  std::string passed;
  for (std::size_t at = 0; at < stream.size(); at += piece)
    passed += screen.pass(stream.substr(at, piece)).value();
  CHECK(passed == hello + own + own);
}

TEST_CASE("a peer that takes another's name, or announces a huge message, is refused") {
  const auto is_refused = [](const std::string& bytes) {
    return !cluster::BaspScreen(envoy, "node-1").pass(bytes);
  };
  CHECK(is_refused(message(client_handshake, "node-2")));
  CHECK(is_refused(message(client_handshake, "node")));
  CHECK(is_refused(message(server_handshake, "node-1")));
  CHECK(is_refused(bytes_of({direct_message, 0, 1U << 30, 0, 1, envoy}, words)));
  CHECK_FALSE(is_refused(message(client_handshake, "node-1")));
}

}  // namespace bailiff::test
