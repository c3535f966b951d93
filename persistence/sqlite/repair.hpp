#pragma once

#include <string>

#include "platform/random.hpp"

namespace bailiff::sqlite {

/// Copies the rows of `store` into the empty file `to`, without reading an index, and makes every index anew.
/// It is the same store, with the same leases. Throws StoreError if a row cannot be read.
void copy_with_new_indexes(const std::string& store, const std::string& to, Random& random);

}  // namespace bailiff::sqlite
