#pragma once

#include <memory>

#include "platform/crypto.hpp"

struct evp_md_ctx_st;

namespace bailiff {

/// `hash_of`, for bytes that come a piece at a time.
class HashStream {
 public:
  HashStream();

  void add(std::string_view bytes);
  /// Nothing may be added afterwards.
  [[nodiscard]] Hash finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace bailiff
