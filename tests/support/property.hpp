#pragma once

#include <sstream>

#include <catch2/catch.hpp>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace bailiff::test {

/// Checks a RapidCheck property on the same cases every time, and shows the smallest that fails.
template <class Property>
void check_property(int cases, const Property& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters, silent);
  std::ostringstream message;
  printResultMessage(result, message);
  INFO(message.str());
  CHECK(result.template is<rc::detail::SuccessResult>());
}

}  // namespace bailiff::test
