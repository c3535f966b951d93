#pragma once

#include "json/value.hpp"
#include "sim/world/dice.hpp"

// What a seed may add to the scenario that it has picked: more classes, and more ways to ask them.

namespace bailiff::sim {

/// Gives the classes that ladders and asides name some routes and workers, with reviews that take so long.
void add_judges(json::Object& scenario, Dice& dice, const json::Array& takes);

/// Puts some of its jobs to a ladder. Items with one text mostly have the same, as those of one gate do.
void add_ladders(json::Object& scenario, Dice& dice);

/// Has some of its items measured or spot-checked, around the time at which they are asked.
void add_asides(json::Object& scenario, Dice& dice, std::int64_t pace_ms);

}  // namespace bailiff::sim
