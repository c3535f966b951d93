#pragma once

#include <optional>
#include <string_view>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>

// An enumerator's name is its spelling in the store and on the wire, so renaming one breaks both.
// So is the name of a member in BOOST_DESCRIBE_STRUCT, which lists those that are stored.
namespace bailiff {

template <class Enum>
[[nodiscard]] std::string_view name_of(Enum value) {
  std::string_view name;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
    if (enumerator.value == value) name = enumerator.name;
  });
  return name;
}

template <class Enum>
[[nodiscard]] std::optional<Enum> named(std::string_view name) {
  std::optional<Enum> value;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
    if (enumerator.name == name) value = enumerator.value;
  });
  return value;
}

}  // namespace bailiff
