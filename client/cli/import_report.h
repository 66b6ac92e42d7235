// What an import tells of its rows.

#pragma once

#include <fstream>
#include <map>
#include <optional>

#include "cli/import.h"
#include "cli/payment_file.h"

namespace oncepay::cli {

class ImportReport {
 public:
  explicit ImportReport(const ImportOptions& options) : options_(options) {}

  absl::Status OpenResults();

  static void Ignored(std::string_view heading);
  void Refused(const PaymentRow& row, const absl::Status& cause);
  void Skipped(const PaymentRow& row);
  // The row has been sent, and may or may not have taken effect.
  void Unknown(const PaymentRow& row, const absl::Status& cause);
  // In a dry run, `payment` has only an amount and a currency.
  void Accepted(const PaymentRow& row, const pb::Payment& payment, bool is_new);

  // Prints the counts. Fails unless all went well.
  absl::Status Finish();

 private:
  void Write(const PaymentRow& row, std::string_view result, const pb::Payment& payment,
             std::string_view detail);
  void PrintJson() const;
  void PrintText() const;

  const ImportOptions& options_;
  std::ofstream results_;
  int created_ = 0;
  int existing_ = 0;
  int refused_ = 0;
  int under_way_ = 0;
  std::map<std::string, absl::int128> totals_;
  // With --wait, by status in lower case.
  std::map<std::string, int> outcomes_;
};

}  // namespace oncepay::cli
