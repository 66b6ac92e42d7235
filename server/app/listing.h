#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace oncepay {

// What an operator's command lists.
class Listing {
 public:
  explicit Listing(std::vector<std::string> columns) : columns_(std::move(columns)) {}

  // A value for each column: text, a number, a list of words or null.
  void Add(const std::vector<nlohmann::ordered_json>& values);
  // As a JSON array of objects, or else tab-separated under a heading.
  void Print(bool json) const;

 private:
  const std::vector<std::string> columns_;
  nlohmann::ordered_json rows_ = nlohmann::ordered_json::array();
};

// RFC 3339.
std::string ToSecond(absl::Time time);

}  // namespace oncepay
