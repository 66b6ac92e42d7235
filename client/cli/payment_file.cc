#include "cli/payment_file.h"

#include <utf8_validity.h>

#include <algorithm>
#include <deque>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "cli/amount.h"
#include "cli/spreadsheet.h"

namespace oncepay::cli {
namespace {

constexpr int kMostTitleRows = 20;

// Such a row may have been paid before, under the very key that is now refused.
constexpr std::string_view kLookFirst =
    ". Before you change it, see whether an earlier run paid it: oncepay payments list --reference";

// A sheet that was sorted together with its header has payments above that.
absl::Status CheckTitles(const std::vector<CsvRow>& titles, const CsvRow& header,
                         const std::string& currency) {
  ABSL_ASSIGN_OR_RETURN(const Columns columns, Columns::Read(header, currency));
  for (const CsvRow& title : titles) {
    if (!columns.ToItem(title).ok()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("line ", title.line,
                     " looks like a payment, but the header is below it, on line ", header.line));
  }
  return absl::OkStatus();
}

// The header also tells the delimiter, so a `sep=;` line is just another title. Returns a reader of
// the rows below it.
absl::StatusOr<CsvReader> FindHeader(std::string_view text, const std::string& currency,
                                     CsvRow& header) {
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvReader reader(text, delimiter);
    std::vector<CsvRow> titles;
    while (titles.size() <= kMostTitleRows && reader.Next(header).value_or(false)) {
      if (Columns::LooksLikeHeader(header)) {
        ABSL_RETURN_IF_ERROR(CheckTitles(titles, header, currency));
        return reader;
      }
      titles.push_back(header);
    }
  }
  // The first row then shows what is wrong.
  const size_t mark = text.find_first_of(",;\t");
  CsvReader reader(text, mark == std::string_view::npos ? ',' : text[mark]);
  ABSL_ASSIGN_OR_RETURN(const bool has_row, reader.Next(header));
  if (!has_row) return absl::InvalidArgumentError("the file is empty");
  return reader;
}

}  // namespace

absl::StatusOr<PaymentFile> PaymentFile::Open(std::string_view text, const std::string& currency) {
  if (!utf8_range::IsStructurallyValid(text) || absl::StrContains(text, '\0'))
    return absl::InvalidArgumentError("the file is not UTF-8; save it as \"CSV UTF-8\"");
  CsvRow header;
  ABSL_ASSIGN_OR_RETURN(const CsvReader reader,
                        FindHeader(absl::StripPrefix(text, "\xEF\xBB\xBF"), currency, header));
  ABSL_ASSIGN_OR_RETURN(Columns columns, Columns::Read(header, currency));
  PaymentFile file(reader, std::move(columns));
  ABSL_RETURN_IF_ERROR(file.Survey(file.keys_));
  if (file.columns_.Has("reference")) {
    ABSL_RETURN_IF_ERROR(file.Survey(file.references_));
  }
  return file;
}

absl::Status PaymentFile::Survey(Identifiers& identifiers) {
  const auto for_each = [&](auto visit) -> absl::Status {
    CsvReader reader = reader_;
    CsvRow row;
    for (rows_ = 0;; ++rows_) {
      ABSL_ASSIGN_OR_RETURN(const bool more, reader.Next(row));
      if (!more) return absl::OkStatus();
      visit((columns_.*identifiers.of)(row), row.line);
    }
  };
  std::deque<size_t> hashes;
  ABSL_RETURN_IF_ERROR(for_each([&](std::string_view identifier, int) {
    hashes.push_back(absl::HashOf(WithoutLeadingZeros(identifier)));
  }));
  std::ranges::sort(hashes);
  for (size_t i = 1; i < hashes.size(); ++i) {
    if (hashes[i] == hashes[i - 1]) identifiers.spellings.try_emplace(hashes[i]);
  }
  if (identifiers.spellings.empty()) return absl::OkStatus();
  return for_each([&](std::string_view identifier, int line) {
    const auto spellings =
        identifiers.spellings.find(absl::HashOf(WithoutLeadingZeros(identifier)));
    if (identifier.empty() || spellings == identifiers.spellings.end()) return;
    Lines& repeats = identifiers.repeats[absl::HashOf(identifier)];
    if (repeats.first == 0) spellings->second.Add(line);
    repeats.Add(line);
  });
}

// Nobody can say which of the two was meant, and the second would look like a rerun.
absl::Status PaymentFile::CheckUnique(const Identifiers& identifiers, const CsvRow& row) const {
  const auto repeats = identifiers.repeats.find(absl::HashOf((columns_.*identifiers.of)(row)));
  if (repeats == identifiers.repeats.end() || repeats->second.second == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("line ", repeats->second.OtherThan(row.line),
                                                 " has the same ", identifiers.name,
                                                 ", so neither is sent", kLookFirst));
}

absl::Status PaymentFile::Doubt(const Identifiers& identifiers, const CsvRow& row) const {
  const std::string_view identifier = (columns_.*identifiers.of)(row);
  if (IsUnsafeIdentifier(identifier)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", identifiers.name, " ", identifier,
        " looks like a date, a number or a formula that spreadsheets rewrite, and could pay twice; "
        "restore it if it was rewritten, or else put a word such as inv- in front",
        kLookFirst));
  }
  const auto spellings = identifiers.spellings.find(absl::HashOf(WithoutLeadingZeros(identifier)));
  if (spellings == identifiers.spellings.end() || spellings->second.second == 0)
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "line ", spellings->second.OtherThan(row.line), " has the ", identifiers.name, " ",
      identifier, " too, but for leading zeros, which spreadsheets drop", kLookFirst));
}

bool PaymentFile::SumsUp(const CsvRow& row) {
  const std::string named = columns_.Currency(row);
  for (auto& [currency, sum] : sums_) {
    if (!named.empty() && named != currency) continue;
    const int64_t amount = columns_.Amount(row, currency).value_or(0);
    if (amount == 0 || (amount != sum.of_all && amount != sum.since_last_total)) continue;
    sum.since_last_total = 0;
    return true;
  }
  return false;
}

std::variant<Item, Total, absl::Status> PaymentFile::Judge(const CsvRow& row) {
  const bool is_labelled = IsTotalLabel(columns_.Key(row));
  if (is_labelled && SumsUp(row)) return Total{};
  if (is_labelled) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its key names a total, though it is not the sum of the rows above", kLookFirst));
  }
  // Unless the keys are all of that pattern.
  const bool hints = HintsAtTotal(columns_.Key(row));
  if (!std::exchange(last_hinted_at_total_, hints) && hints && SumsUp(row)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its key and its amount suggest a total of the rows above; if so, remove it", kLookFirst));
  }
  // Anywhere but at the end of several rows, it could as well be a payment that has lost its key.
  if (columns_.Key(row).empty() && rows_read_ == rows_ && rows_ > 2 && SumsUp(row)) return Total{};

  const std::string currency = columns_.Currency(row);
  if (const auto amount = columns_.Amount(row, currency);
      amount.ok() && (currency.empty() || DecimalsOf(currency))) {
    sums_[currency].of_all += *amount;
    sums_[currency].since_last_total += *amount;
  }
  absl::Status fault = CheckUnique(keys_, row);
  if (columns_.Has("reference")) fault.Update(CheckUnique(references_, row));
  if (!fault.ok()) return fault;
  absl::StatusOr<Item> item = columns_.ToItem(row);
  if (!item.ok()) return item.status();
  return *std::move(item);
}

std::optional<PaymentRow> PaymentFile::Next() {
  // Survey has found any fault of the CSV.
  CsvRow row;
  if (!reader_.Next(row).value_or(false)) return std::nullopt;
  ++rows_read_;
  absl::Status doubt = Doubt(keys_, row);
  if (columns_.Has("reference")) doubt.Update(Doubt(references_, row));
  return PaymentRow{row.line, std::string(columns_.Key(row)), Judge(row), doubt};
}

}  // namespace oncepay::cli
