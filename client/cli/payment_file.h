// A CSV file of payments. docs/clients.md lists its columns.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "cli/payment_row.h"

namespace oncepay::cli {

// A row that sums up those above it.
struct Total {};

struct PaymentRow {
  int line = 0;
  std::string key;
  // A status says why the row is refused.
  std::variant<Item, Total, absl::Status> content;
  // Why an item must not make a new payment. If an earlier run has paid it, it counts as there.
  absl::Status doubt;
};

// Gives one row at a time, judged against all the others. Beside the text it keeps 8 bytes a row.
class PaymentFile {
 public:
  // Fails only if the file as a whole cannot be understood. `text` must outlive the result.
  static absl::StatusOr<PaymentFile> Open(std::string_view text, const std::string& currency);

  int rows() const { return rows_; }
  const Columns& columns() const { return columns_; }
  std::optional<PaymentRow> Next();

 private:
  // The first two lines on which something stands.
  struct Lines {
    void Add(int line) {
      if (second == 0) (first == 0 ? first : second) = line;
    }
    // 0 if it stands on one line only.
    int OtherThan(int line) const { return line == first ? second : first; }
    int first = 0;
    int second = 0;
  };
  // The keys, or the references.
  struct Identifiers {
    std::string_view name;
    std::string_view (Columns::*of)(const CsvRow&) const;
    // By hash, for those that repeat if leading zeros are left out: where each spelling first
    // stands, and where one spelling stands.
    absl::flat_hash_map<size_t, Lines> spellings;
    absl::flat_hash_map<size_t, Lines> repeats;
  };
  struct Sum {
    absl::int128 of_all;
    absl::int128 since_last_total;
  };

  PaymentFile(CsvReader reader, Columns columns) : reader_(reader), columns_(std::move(columns)) {}

  absl::Status Survey(Identifiers& identifiers);
  absl::Status CheckUnique(const Identifiers& identifiers, const CsvRow& row) const;
  absl::Status Doubt(const Identifiers& identifiers, const CsvRow& row) const;
  bool SumsUp(const CsvRow& row);
  std::variant<Item, Total, absl::Status> Judge(const CsvRow& row);

  CsvReader reader_;
  Columns columns_;
  Identifiers keys_{"key", &Columns::Key};
  Identifiers references_{"reference", &Columns::Reference};
  std::map<std::string, Sum> sums_;  // By currency.
  int rows_ = 0;
  int rows_read_ = 0;
  bool last_hinted_at_total_ = false;
};

}  // namespace oncepay::cli
