#pragma once

#include "api/api.hpp"

namespace bailiff::api {

/// As a form, a payload of the largest size takes three times the room.
inline constexpr std::size_t max_webhook_bytes = std::size_t{4} << 20;

/// What GitHub says of a delivery in its headers. None of it is signed.
struct GitHubDelivery {
  std::string id;
  std::string event;
  std::string signature;
};

/// Refuses a delivery by its headers, before its body is read.
[[nodiscard]] std::optional<Problem> check_delivery(const GitHubDelivery& delivery);

/// The `post_event` that a delivery stands for; null if the config has no type for it.
[[nodiscard]] Expected<json::Value> event_in(const Webhook& webhook, const GitHubDelivery& delivery,
                                             std::string_view body);

}  // namespace bailiff::api
