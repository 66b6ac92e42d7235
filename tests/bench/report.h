#pragma once

#include <map>
#include <string>
#include <vector>

namespace oncepay::test {

// Each figure's value in every round.
// Begins the name of each figure of an earlier release.
inline constexpr std::string_view kOfRelease = "Release: ";

class Figures {
 public:
  void Add(const std::string& name, double value);
  // Without a line of progress.
  void AddQuietly(const std::string& name, double value);
  // 0 for a figure that was not measured.
  double Median(const std::string& name) const;

  // In Markdown: the ratios, then each figure with its range.
  std::string Tables() const;
  // An SVG bar chart of the rates.
  std::string Chart() const;

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::vector<double>> values_;
};

}  // namespace oncepay::test
