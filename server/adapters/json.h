#pragma once

// Reads a processor's JSON. What is missing or odd is empty.

#include <nlohmann/json.hpp>
#include <string>

namespace oncepay {

using Json = nlohmann::json;

const Json& Member(const Json& json, const char* name);
// Ids and codes go into URLs, logs and rows, so nothing but a plain word is taken.
std::string Word(const Json& json, const char* name, std::string_view signs = "_");
int64_t Signed(const Json& json, const char* name);
// One line, cut at a character's start.
std::string Sentence(const Json& json);
std::string WebUrl(const Json& json);

}  // namespace oncepay
