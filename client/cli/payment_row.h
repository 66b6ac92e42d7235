// One row of a payment file, taken by itself.

#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cli/csv.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay::cli {

using Item = ::payments::v1::BatchCreatePaymentsRequest::Item;

class Columns {
 public:
  // Whether a row is meant as the header, rightly or not, rather than as a title above it.
  static bool LooksLikeHeader(const CsvRow& row);
  static absl::StatusOr<Columns> Read(const CsvRow& header, std::string default_currency);

  bool Has(std::string_view name) const { return positions_.contains(name); }
  // The headings that mean nothing to an import, by position.
  const std::map<size_t, std::string>& ignored() const { return ignored_; }
  // Each is empty if the row lacks it.
  std::string_view Key(const CsvRow& row) const { return Cell(row, "key"); }
  std::string_view Reference(const CsvRow& row) const;
  std::string Currency(const CsvRow& row) const;

  absl::StatusOr<int64_t> Amount(const CsvRow& row, std::string_view currency) const;
  // Refuses all that a server would, whatever its settings, so that a dry run agrees with it.
  absl::StatusOr<Item> ToItem(const CsvRow& row) const;

 private:
  std::string_view Cell(const CsvRow& row, std::string_view name) const;
  absl::Status CheckIgnoredHeading(const std::string& heading) const;
  absl::Status CheckIgnoredCells(const CsvRow& row) const;

  std::map<std::string, size_t, std::less<>> positions_;
  std::map<size_t, std::string> ignored_;
  size_t width_ = 0;
  std::string default_currency_;
};

}  // namespace oncepay::cli
