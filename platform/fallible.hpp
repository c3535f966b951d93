#pragma once

#include <concepts>
#include <variant>

namespace bailiff {

/// A value, or the reason why there is none: the part of C++23's std::expected that we use.
/// Test it, then read `*result` or `result.error()`. Reading the wrong one throws.
template <class T, class Error>
class [[nodiscard]] Fallible {
 public:
  template <std::convertible_to<T> From>
    requires(!std::same_as<std::remove_cvref_t<From>, Error> &&
             !std::same_as<std::remove_cvref_t<From>, Fallible>)
  Fallible(From&& value) : state_(std::in_place_index<0>, std::forward<From>(value)) {}
  Fallible(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  [[nodiscard]] bool has_value() const { return state_.index() == 0; }
  explicit operator bool() const { return has_value(); }

  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

}  // namespace bailiff
