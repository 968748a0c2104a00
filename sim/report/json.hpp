// Reports as JSON. docs/formats.md describes the keys.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "gridlock/report.hpp"

namespace gridlock::sim {

using Json = nlohmann::ordered_json;

Json json_of(const Report& report);

/// Bytes that are not UTF-8, as in a source file saved in another encoding, are replaced.
std::string json_text(const Json& json);

}  // namespace gridlock::sim
